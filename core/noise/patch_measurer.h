#pragma once

#include "core/noise/patches.h"

namespace quell {

using Constants = std::map<double, ConstantValue>;

/// Takes the figures of patches of one size, whose values are padded with zeros.
class PatchMeasurer {
 public:
  PatchMeasurer(int width, int height);

  /// As PatchSample::band_sizes.
  const Bands& band_sizes() const { return band_sizes_; }
  /// False for a constant patch, which is left as it is.
  bool describe(const Square& values, NoisePatch& patch, Constants& constants) const;
  /// Fills in one layer of a patch that has been described.
  void transform(const Square& values, int layer, NoisePatch& patch) const;

 private:
  int width_, height_;
  Square rows_dct_, columns_dct_;
  /// 1 for a sample, and 0 for padding.
  Square inside_{};
  Bands band_sizes_{};
  /// The coefficients of the bands, one band after another.
  std::vector<unsigned> by_band_;
};

}  // namespace quell
