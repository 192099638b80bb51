#pragma once

#include <array>
#include <vector>

#include "core/noise_patches.h"

namespace quell {

/// The noise of one channel, in the image's units.
struct NoiseLevel {
  /// The standard deviation of the DCT coefficients on each diagonal: all equal for white noise.
  std::array<double, kDiagonals> spectrum{};
  /// The patches that it was measured on.
  std::vector<Region> area;

  /// The standard deviation of one sample.
  double sigma() const;
  /// Between neighbouring samples: 0 for white noise.
  double correlation() const;
};

/// From the flattest patches. `only_noise` says that the sample holds no texture, so that whatever
/// correlation it shows belongs to the noise.
NoiseLevel measure_noise(const PatchSample& sample, bool only_noise);

}  // namespace quell
