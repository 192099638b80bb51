#pragma once

#include "core/noise/patches.h"

namespace quell {

using Constants = std::map<double, ConstantValue>;

/// Patches are measured so many at once, each in one lane of a vector.
constexpr int kPatchLanes = 4;
using Squares = std::array<Square, kPatchLanes>;
/// Null for a lane that is idle.
using PatchLanes = std::array<NoisePatch*, kPatchLanes>;

/// Takes the figures of patches of one size, whose values are padded with zeros.
struct PatchMeasurer {
  PatchMeasurer(int patch_width, int patch_height);

  /// Idles the lane of a constant patch, which is left as it is.
  void describe(const Squares& values, PatchLanes& patches, Constants& constants) const;
  /// Fills in one layer of patches that have been described.
  void transform(const Squares& values, int layer, const PatchLanes& patches) const;

  int width, height;
  Square rows_dct, columns_dct;
  /// As PatchSample::band_sizes.
  Bands band_sizes{};
  /// The coefficients of the bands, one band after another.
  std::vector<unsigned> by_band;
};

}  // namespace quell
