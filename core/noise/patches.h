#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "core/base/host_memory.h"
#include "core/noise/grid.h"

namespace quell {

/// What of a patch is measured: itself, or its second difference across slices or frames, in which
/// most of the picture cancels and independent noise keeps its variance.
enum Layer { kPlain, kAcrossSlices, kAcrossFrames };
constexpr int kLayers = 3;

inline double energy_in(const Bands& bands, const Rings& rings) {
  return dot(bands[0], rings) + dot(bands[1], rings);
}

/// Row by row.
using FloatSquare = std::array<float, std::size_t{kPatchSide} * kPatchSide>;

/// A small piece of a plane, 8 × 8 where there is room, that is usable and not constant.
struct NoisePatch {
  Region region;
  double mean = 0, lowest = 0, highest = 0, nearest_zero = 0;
  /// The mean cube of the samples' deviations from `mean`.
  double third_moment = 0;
  /// The most that a sample stands above or below all eight around it.
  double peak = 0;
  /// The variance that most of the patch shows, by the median of its finest differences.
  double usual_variance = 0;
  /// By layer: the finest detail of the second difference, over that of the first. It is 1 for
  /// independent noise, and near 0 where the three planes lie on a line.
  std::array<double, kLayers> bends{1, 1, 1};
  /// How many samples equal `highest`.
  int at_highest = 0;
  /// Holds a square of 3 × 3 equal samples, as at the edge of a mask.
  bool partly_constant = false;
  /// The value of a whole row or column.
  std::optional<double> run;
  // The bulk lies in its PatchSample, so that a pass over the figures above stays in the cache.
  /// From 0 at `lowest` to 1 at `highest`.
  FloatSquare* relative_values = nullptr;
  /// By layer, for those that there are: the squared coefficients, and their sums.
  FloatSquare* relative_powers = nullptr;
  Bands* energies = nullptr;
  /// What `relative_powers` are relative to, which keeps them within a float's range.
  double unit = 0;
};

/// How a value that fills whole rows or columns of patches lies among the others.
struct ConstantValue {
  Index runs = 0;
  /// Pairs of neighbours of which one has the value, and other samples that it nearly surrounds.
  Index borders = 0, islands = 0;

  ConstantValue& operator+=(const ConstantValue& other) {
    runs += other.runs;
    borders += other.borders;
    islands += other.islands;
    return *this;
  }
};

struct PatchSample {
  std::vector<NoisePatch> patches;
  /// Including those that were constant or unusable.
  Index visited = 0;
  Orientation orientation;
  /// How many planes each layer spans; 0 where there is none.
  std::array<int, kLayers> spans{1, 0, 0};
  /// A smaller patch has its lower frequencies in ring 3, and the rest in ring 4.
  Bands band_sizes{};
  /// How many patches hold each sample, where they overlap.
  double overlap = 1;
  std::map<double, ConstantValue> constants;
  bool has_fractions = false;
  /// What the patches point to.
  std::vector<HostBytes> bulk;

  bool has_whole_patches() const { return band_sizes == kBandSizes; }
};

/// About `count` patches of one channel, in all frames of `within`. Reads more where few vary.
PatchSample sample_patches(const Source& source, Region within, Index channel, Index count);

}  // namespace quell
