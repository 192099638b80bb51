#pragma once

#include <cstddef>
#include <cstring>

#include "core/stencil/scheme.h"

// What a solver hands to its device's kernels.
namespace quell::stencil {

constexpr int kMostChannels = 256;

/// From `first` up to but not including `end`.
struct Span {
  int first = 0, end = 0;

  QUELL_SHARED constexpr int length() const { return end - first; }
  QUELL_SHARED constexpr bool holds(int i) const { return i >= first && i < end; }
};

/// Where the voxels of one field lie. Rows are padded with voxels that hold 0 and have no links.
struct Grid {
  int size[3]{1, 1, 1};
  int frames = 1;
  int pitch = 0;
  Index field_stride = 0;
  float weight[3]{};
  /// Of x + y + z at the first voxel, in the whole image.
  int parity = 0;
  /// The planes that a launch writes or measures, and for a sweep the rows of each.
  Span planes, rows;

  QUELL_SHARED Index plane_stride() const { return Index{pitch} * size[1]; }
  QUELL_SHARED Index frame_stride() const { return plane_stride() * size[2]; }
  QUELL_SHARED int rows_per_frame() const { return size[1] * size[2]; }
};

struct Fields {
  float* constants = nullptr;
  float* state = nullptr;
  /// Receives the state from a wavefront pass, and the output.
  float* spare = nullptr;
  /// Null in a pass that no measurement follows.
  float* previous = nullptr;
};

/// A scheme's coefficients for one iteration, in a form that needs no template.
struct PackedCoefficients {
  alignas(4) std::byte bytes[160]{};

  template <class Coefficients>
  static PackedCoefficients of(const Coefficients& coefficients) {
    static_assert(sizeof coefficients <= sizeof bytes);
    PackedCoefficients packed;
    std::memcpy(packed.bytes, &coefficients, sizeof coefficients);
    return packed;
  }

  template <class Coefficients>
  QUELL_SHARED Coefficients as() const {
    Coefficients coefficients;
    memcpy(static_cast<void*>(&coefficients), bytes, sizeof coefficients);
    return coefficients;
  }
};

/// One visit to every voxel, straight from the fields in memory.
struct SweepArguments {
  Grid grid;
  Fields fields;
  /// What was taken off each channel, in the solver's units.
  float centres[kMostChannels]{};
  /// A start that searches does one of several equal shares of its search in each sweep.
  int turn = 0, turns = 1;

  template <class Scheme>
  QUELL_SHARED float* field(int number) const {
    if constexpr (Marches<Scheme>) {
      constexpr FieldCounts counts = Scheme::kCounts;
      if (number >= counts.constants + counts.state) return fields.previous;
      if (number >= counts.constants)
        return fields.state + (number - counts.constants) * grid.field_stride;
    }
    return fields.constants + number * grid.field_stride;
  }
};

/// The sweeps that every scheme has. A scheme that cannot march has one more for each stage.
enum SweepKind { kStartSweep, kOutputSweep, kFirstStageSweep };

/// Reflects an index about the end samples of an axis, as often as needed.
QUELL_SHARED int mirror(int i, int length) {
  if (length == 1) return 0;
  while (i < 0 || i >= length) i = i < 0 ? -i : 2 * (length - 1) - i;
  return i;
}

QUELL_SHARED int clamp_index(int i, int length) { return i < 0 ? 0 : i < length ? i : length - 1; }

}  // namespace quell::stencil
