#pragma once

#include <array>
#include <string_view>

#include "core/image/dtype.h"
#include "core/stencil/footprint.h"
#include "core/stencil/launch.h"

// The code that is compiled once for each instruction set, as the rest of the back end sees it.
namespace quell::cpu {

/// Rows are a multiple of this, so that no instruction set has a scalar tail.
constexpr int kWidestVector = 16;

/// The weights of the links along one axis, by index. They may be read a little beyond both ends.
struct Links {
  const float* ahead = nullptr;
  const float* behind = nullptr;

  Links from(int first) const { return {ahead + first, behind + first}; }
};

/// One stage, or several fused ones, on some rows of a tile. The plane is the first stage's.
struct PlaneTask {
  float* scratch = nullptr;
  /// Within `scratch`: stage by stage, the plane of each tap and then of each write.
  const int* planes = nullptr;
  stencil::Span rows;
  int pitch = 0, width = 0;
  /// All but the image's first and last, and the weight of each axis away from the border.
  stencil::Span inner_columns;
  std::array<float, 3> weights{};
  /// From the tile's first column and row, and from this plane.
  Links links[3];
  /// Of the plane's first voxel.
  int parity = 0;
  bool records_previous = false;
  const stencil::PackedCoefficients* coefficients = nullptr;
  /// Cache lines of the next load, in floats from `upcoming`. Asking for a few with each row keeps
  /// memory busy while the stages compute.
  const float* upcoming = nullptr;
  const Index* lines = nullptr;
  int lines_per_row = 0;
};

/// A sweep over some rows, counted over all planes and frames.
struct RowsTask {
  const stencil::SweepArguments* sweep = nullptr;
  const stencil::PackedCoefficients* coefficients = nullptr;
  const Links* links = nullptr;
  int first_row = 0, end_row = 0;
};

struct Kernels {
  void (*stages[stencil::kMostStages])(const PlaneTask&){};
  /// Fused stages, by the first of them, for planes clear of the border.
  void (*inner_stages[stencil::kMostStages])(const PlaneTask&){};
  void (*sweeps[stencil::kFirstStageSweep + stencil::kMostStages])(const RowsTask&){};
  stencil::Tally<double> (*measure)(const RowsTask&) = nullptr;
};

/// Rows of floats, whose width is a multiple of kWidestVector.
struct RowCopy {
  const float* from = nullptr;
  float* to = nullptr;
  Index from_pitch = 0, to_pitch = 0;
  int width = 0, rows = 0;
  /// The column of `from` that it starts at.
  int first = 0;
};

/// Between a field and a tile's scratch planes.
struct RowCopies {
  void (*load)(const RowCopy&) = nullptr;
  void (*store)(const RowCopy&) = nullptr;
  /// Stores past the caches.
  void (*stream)(const RowCopy&) = nullptr;
};

struct InstructionSet {
  std::string_view name;
  /// In the order of the method table.
  Kernels (*const* methods)(const stencil::Variant&) = nullptr;
  /// For whole scratch rows, and for split ones.
  RowCopies whole, split;
  /// Returns how many samples were unusable.
  Index (*decode)(const std::byte* samples, DType dtype, const Scaling& scaling, float* values,
                  Index count) = nullptr;
  /// Returns how many samples were clipped.
  Index (*encode)(const float* values, const Scaling& scaling, std::byte* samples, DType dtype,
                  Index count) = nullptr;
};

namespace sse2 {
extern const InstructionSet kInstructionSet;
}
namespace avx2 {
extern const InstructionSet kInstructionSet;
}
namespace avx512 {
extern const InstructionSet kInstructionSet;
}

}  // namespace quell::cpu
