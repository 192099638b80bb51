#include "core/noise/readings.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "core/base/wide_vectors.h"

namespace quell {
namespace {

QUELL_SHARED double weight_for(double rough, double expected) {
  const double ratio = rough / expected - 1;
  const double excess = (ratio < 0 ? 0 : ratio > 1e6 ? 1e6 : ratio) * (1 / 0.6);
  return 1 / ((1 + excess * excess) * (1 + excess * excess));
}

QUELL_WIDE_VECTORS void weigh_all(Readings& readings, const double* expected) {
  const std::size_t count = readings.size();
  const double *even = readings.clean[0].data(), *odd = readings.clean[1].data(),
               *rough_even = readings.rough[0].data(), *rough_odd = readings.rough[1].data();
  double *weights = readings.weights.data(), *variances = readings.variances.data();
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const double of_even = weight_for(rough_odd[i], expected[i]),
                 of_odd = weight_for(rough_even[i], expected[i]);
    // One hot pixel must not outweigh the other patches.
    const double most = 4 * expected[i];
    weights[i] = (of_even + of_odd) / 2;
    variances[i] =
        (of_even * (most < even[i] ? most : even[i]) + of_odd * (most < odd[i] ? most : odd[i])) /
        (of_even + of_odd);
  }
}

}  // namespace

void Readings::weigh(std::span<const double> expected) { weigh_all(*this, expected.data()); }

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

  const std::vector<double> zeros(sample.patches.size());
  Readings readings{.patches = sample.patches,
                    .means = zeros,
                    .third_moments = zeros,
                    .clean = {zeros, zeros},
                    .rough = {zeros, zeros},
                    .by_ring = std::vector<Rings>(zeros.size()),
                    .variances = zeros,
                    .weights = zeros,
                    .overlap = sample.overlap};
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
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const NoisePatch& patch = *sample.patches[i];
    const Bands& energies = patch.energies[layer];
    readings.means[i] = patch.mean;
    readings.third_moments[i] = patch.third_moment;
    for (const int parity : {0, 1}) {
      readings.clean[parity][i] = dot(energies[parity], clean_weights[parity]);
      readings.rough[parity][i] = dot(energies[parity], rough_weights[parity]);
    }
    for (int ring = 0; ring < kRings; ++ring)
      readings.by_ring[i][ring] = (energies[0][ring] + energies[1][ring]) * ring_weights[ring];
  }
  return readings;
}

}  // namespace quell
