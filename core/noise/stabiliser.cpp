#include "core/noise/stabiliser.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace quell {
namespace {

/// signal² − mean², against the mean magnitude, for a sigma of 1.
const Curve& rician_correction() {
  static std::vector<double> table;
  static const Curve curve = [] {
    std::vector<double> means, corrections;
    for (int step = 0; step <= 320; ++step) {
      const double signal = step / 16.0, q = signal * signal / 4;
      const double mean =
          kRayleighMean * std::exp(-q) *
          ((1 + 2 * q) * std::cyl_bessel_i(0.0, q) + 2 * q * std::cyl_bessel_i(1.0, q));
      means.push_back(mean);
      corrections.push_back(signal * signal - mean * mean);
    }
    return curve_through(means, corrections, table);
  }();
  return curve;
}

template <class Step>
void apply_to_all(const Step& step, std::span<double> values) {
  for (double& value : values) value = if_usable(value, step(value));
}

/// Hinge by hinge, so that the compiler can use vectors.
void apply_to_all(const Hinges hinges, std::span<double> values) {
  std::array<double, 256> sums;
  for (; !values.empty(); values = values.subspan(std::min(values.size(), sums.size()))) {
    const std::size_t count = std::min(values.size(), sums.size());
    for (std::size_t i = 0; i < count; ++i) sums[i] = hinges.line(values[i]);
    for (std::size_t k = 0; k < hinges.at.size(); ++k) {
      for (std::size_t i = 0; i < count; ++i) sums[i] += hinges.bend(k, values[i]);
    }
    for (std::size_t i = 0; i < count; ++i) values[i] = if_usable(values[i], sums[i]);
  }
}

/// photons + read variance − (the expected root)², against the expected root. It tends to −1/8.
Curve poisson_correction(double read_variance, std::vector<double>& table) {
  constexpr int kMostCounted = 128, kNodes = 40;
  std::vector<double> root_by_count(kMostCounted);
  for (int count = 0; count < kMostCounted; ++count) {
    double weights = 0;
    for (int node = -kNodes; node <= kNodes; ++node) {
      const double z = 6.0 * node / kNodes, weight = std::exp(-z * z / 2);
      root_by_count[count] +=
          weight * anscombe_root(count + z * std::sqrt(read_variance), read_variance);
      weights += weight;
    }
    root_by_count[count] /= weights;
  }
  std::vector<double> roots, corrections;
  for (int step = 0; step <= 112; ++step) {
    const double photons = std::pow(step / 16.0, 2);
    double root = 0, chance = std::exp(-photons);
    for (int count = 0; count < kMostCounted; ++count) {
      root += chance * root_by_count[count];
      chance *= photons / (count + 1);
    }
    roots.push_back(root);
    corrections.push_back(photons + read_variance - root * root);
  }
  return curve_through(roots, corrections, table);
}

}  // namespace

double rician_variance(double mean) {
  // Only by chance is a mean below that of pure noise, and the skew then lowers the variance too.
  constexpr double kSkewOverVariance = 0.413;
  return 2 + rician_correction()(mean) + kSkewOverVariance * std::min(mean - kRayleighMean, 0.0);
}

std::vector<double>& Stabiliser::add_table(std::vector<double> values) {
  if (!tables_) tables_ = std::make_shared<decltype(tables_)::element_type>();
  return tables_->emplace_back(std::move(values));
}

Stabiliser Stabiliser::poisson(const PhotonLaw& law, double sigma) {
  const double per_gain = 1 / law.gain, read_variance = std::pow(law.read_noise / law.gain, 2);
  Stabiliser result;
  result.transform_ = {.kind = Transform::Kind::poisson,
                       .sigma = sigma,
                       .per_sigma = 1 / sigma,
                       .gain = law.gain,
                       .per_gain = per_gain,
                       .offset = law.offset,
                       .read_variance = read_variance,
                       .anscombe_of_zero = 2 * anscombe_root(-law.offset * per_gain, read_variance),
                       .correction = poisson_correction(read_variance, result.add_table())};
  return result;
}

Stabiliser Stabiliser::tabulated(const Knots& by_brightness, double sigma) {
  const auto& [at, sigmas] = by_brightness;
  const double slope = sigma / sigmas[0];
  std::vector<double> hinges, stretches, stretched_hinges, shrinkings;
  // A slope holds from half way to the knot before. Smaller steps in it change no result.
  for (std::size_t i = 1, held = 0; i < at.size(); ++i) {
    if (std::fabs(sigmas[i] / sigmas[held] - 1) < 0.04) continue;
    const double hinge = std::midpoint(at[i - 1], at[i]);
    stretched_hinges.push_back(Hinges{slope, 0, hinges, stretches}(hinge));
    shrinkings.push_back((sigmas[i] - sigmas[held]) / sigma);
    hinges.push_back(hinge);
    stretches.push_back(sigma / sigmas[i] - sigma / sigmas[held]);
    held = i;
  }
  Stabiliser result;
  result.transform_ = {.kind = Transform::Kind::tabulated,
                       .stretch = {slope, 0, result.add_table(hinges), result.add_table(stretches)},
                       .shrink = {sigmas[0] / sigma, 0, result.add_table(stretched_hinges),
                                  result.add_table(shrinkings)}};
  return result;
}

Stabiliser Stabiliser::rician(double sigma) {
  Stabiliser result;
  result.transform_ = {.kind = Transform::Kind::rician,
                       .sigma = sigma,
                       .per_sigma = 1 / sigma,
                       .correction = rician_correction()};
  return result;
}

Stabiliser Stabiliser::of(const ChannelNoise& noise) {
  if (!noise.follows_brightness()) return {};
  Stabiliser result = noise.by_brightness.empty() ? poisson(noise.photons, noise.sigma)
                                                  : tabulated(noise.by_brightness, noise.sigma);
  if (noise.inverse_correction.empty()) return result;
  const auto& [at, added] = noise.inverse_correction;
  std::vector<double>& changes = result.add_table();
  double slope = 0;
  for (std::size_t i = 0; i < at.size(); ++i) {
    const double next = i + 1 < at.size() ? (added[i + 1] - added[i]) / (at[i + 1] - at[i]) : 0;
    changes.push_back(next - std::exchange(slope, next));
  }
  result.transform_.corrected = {1, added.front(), result.add_table(at), changes};
  return result;
}

// The values could not overwrite a copy, so the compiler keeps its figures in registers.
void Stabiliser::forward(std::span<double> values) const {
  Transform(transform_).forward_steps([&](const auto& step) { apply_to_all(step, values); });
}

void Stabiliser::inverse(std::span<double> denoised) const {
  Transform(transform_).inverse_steps([&](const auto& step) { apply_to_all(step, denoised); });
}

}  // namespace quell
