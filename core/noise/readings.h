#pragma once

#include <span>
#include <vector>

#include "core/noise/spectrum.h"

namespace quell {

/// What each patch says of the noise's variance there. The fits go through one figure at a time,
/// again and again, so each is a column of its own.
struct Readings {
  std::vector<const NoisePatch*> patches;
  std::vector<double> means, third_moments;
  /// By parity: as the rings with the least texture measure it, and as all rings do.
  std::array<std::vector<double>, 2> clean, rough;
  /// As each ring measures it.
  std::vector<Rings> by_ring;
  /// Set by weigh(): the parities' mean, and from 0 to 1 how free of texture they seem.
  std::vector<double> variances, weights;
  /// The independent coefficients behind a reading of weight 1.
  double coefficients = 0;
  /// As PatchSample::overlap.
  double overlap = 1;

  std::size_t size() const { return patches.size(); }
  /// Each parity counts for less the more that the other's roughness exceeds `expected`.
  void weigh(std::span<const double> expected);
};

/// With `only_fine`, coarse detail does not count against a patch.
Readings take_readings(const LevelledPatches& sample, Layer layer, const Square& spectrum,
                       bool only_fine);

}  // namespace quell
