#include "core/noise/readings.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace quell {

void Reading::weigh(double expected) {
  std::array<double, 2> weights{};
  for (const int parity : {0, 1}) {
    const double excess = std::clamp(rough[1 - parity] / expected - 1, 0.0, 1e6) / 0.6;
    weights[parity] = 1 / ((1 + excess * excess) * (1 + excess * excess));
  }
  weight = (weights[0] + weights[1]) / 2;
  // One hot pixel must not outweigh the other patches.
  const double most = 4 * expected;
  variance = (weights[0] * std::min(clean[0], most) + weights[1] * std::min(clean[1], most)) /
             (2 * weight);
}

Readings take_readings(const LevelledPatches& sample, Layer layer, const Square& spectrum,
                       bool only_fine) {
  const Rings noise = ring_means(spectrum);
  double variance = 0;
  for (const auto& row : spectrum) variance += std::reduce(row.begin(), row.end()) / 64;

  // Rough patches show in which rings the picture is strong beside the noise.
  Rings picture = ring_means(ranked_spectrum(sample, layer, noise, 0.6, 0.9));
  for (int ring = 0; ring < kRings; ++ring) picture[ring] /= noise[ring];
  const double least = std::ranges::min(std::span(picture).subspan(2));
  // Blurred noise has little of its power in the rings that the picture spares most, and those
  // follow the rounding, or the sharper noise of air in CT.
  if (is_blurred(noise)) {
    for (double& power : picture) power = std::min(power, 3 * least);
  }
  Rings clean{}, rough{0, 1};
  for (int ring = 2; ring < kRings; ++ring) {
    // A ring with next to none of the noise measures the rounding of the values.
    const double presence = std::min(noise[ring] / (0.4 * variance), 1.0);
    const double share = presence * 0.3 * least / (picture[ring] - 0.7 * least);
    clean[ring] = share * share;
    rough[ring] = presence * presence;
  }

  if (only_fine) clean = rough = {0, 0, 0, 0, 0, 1, 1};

  Readings readings{.overlap = sample.overlap};
  Bands clean_weights, rough_weights;
  Rings ring_weights;
  for (const int parity : {0, 1}) {
    const Rings& sizes = kBandSizes[parity];
    double squares = 0;
    for (int ring = 0; ring < kRings; ++ring) {
      const double to_variance = variance / noise[ring];
      clean_weights[parity][ring] = clean[ring] * to_variance / dot(clean, sizes);
      rough_weights[parity][ring] = rough[ring] * to_variance / dot(rough, sizes);
      ring_weights[ring] = to_variance / (kBandSizes[0][ring] + kBandSizes[1][ring]);
      squares += clean[ring] * clean[ring] * sizes[ring];
    }
    readings.coefficients += dot(clean, sizes) * dot(clean, sizes) / squares / sample.overlap;
  }
  readings.all.reserve(sample.patches.size());
  for (const NoisePatch* patch : sample.patches) {
    const Bands& energies = patch->energies[layer];
    Reading& reading = readings.all.emplace_back(Reading{patch, patch->mean, patch->third_moment});
    for (const int parity : {0, 1}) {
      reading.clean[parity] = dot(energies[parity], clean_weights[parity]);
      reading.rough[parity] = dot(energies[parity], rough_weights[parity]);
    }
    for (int ring = 0; ring < kRings; ++ring)
      reading.by_ring[ring] = (energies[0][ring] + energies[1][ring]) * ring_weights[ring];
  }
  return readings;
}

}  // namespace quell
