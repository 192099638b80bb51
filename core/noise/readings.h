#pragma once

#include <vector>

#include "core/noise/spectrum.h"

namespace quell {

/// What one patch says of the noise's variance there.
struct Reading {
  const NoisePatch* patch = nullptr;
  /// Copies of the patch's, since the fits read them again and again.
  double mean = 0, third_moment = 0;
  /// By parity: as the rings with the least texture measure it, and as all rings do.
  std::array<double, 2> clean{}, rough{};
  /// As each ring measures it.
  Rings by_ring{};
  /// Set by weigh(): the parities' mean, and from 0 to 1 how free of texture they seem.
  double variance = 0, weight = 0;

  /// Each parity counts for less the more that the other's roughness exceeds `expected`.
  void weigh(double expected);
};

struct Readings {
  /// In the order of the patches.
  std::vector<Reading> all;
  /// The independent coefficients behind a reading of weight 1.
  double coefficients = 0;
  /// As PatchSample::overlap.
  double overlap = 1;
};

/// With `only_fine`, coarse detail does not count against a patch.
Readings take_readings(const LevelledPatches& sample, Layer layer, const Square& spectrum,
                       bool only_fine);

}  // namespace quell
