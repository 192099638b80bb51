#include "core/noise/calibration.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/noise/stabiliser.h"

namespace quell {
namespace {

constexpr int kHalf = std::tuple_size_v<HalfPatch>;
constexpr std::size_t kFewestHalves = 48, kMostPatches = 1536;
/// The shares of the halves at which levels end. The few bright ones span the most.
constexpr std::array kCuts{0.15, 0.3, 0.5, 0.7, 0.85, 0.94, 0.98, 1.0};
/// In σ: the least step between levels, and the least correction that is worth making.
constexpr double kLeastStep = 0.1, kLeastCorrection = 0.005, kSlightLoss = 0.05;

double mean_of(const HalfPatch& half) { return std::reduce(half.begin(), half.end()) / kHalf; }

struct Average {
  double count = 0, sum = 0, squares = 0;

  void add(double value) {
    count += 1;
    sum += value;
    squares += value * value;
  }
  double mean() const { return sum / count; }
  double error() const {
    return std::sqrt(std::max(squares / count - mean() * mean(), 0.0) / count);
  }
};

bool holds_only_noise(const NoisePatch& patch, const Rings& spectrum) {
  std::array<double, 2> found{}, expected{};
  for (int ring = 0; ring < kRings; ++ring) {
    for (const int parity : {0, 1}) {
      found[ring < 3 ? 0 : 1] += patch.energies[kPlain][parity][ring];
      expected[ring < 3 ? 0 : 1] += kBandSizes[parity][ring] * spectrum[ring];
    }
  }
  return found[0] / expected[0] < 1.6 * found[1] / expected[1];
}

MeanVariance moments_in(const std::vector<HalfPatch>& halves) {
  Average mean, variance, third;
  for (const HalfPatch& half : halves) {
    const double own = mean_of(half);
    double squares = 0, cubes = 0;
    for (const double value : half) {
      squares += (value - own) * (value - own);
      cubes += (value - own) * (value - own) * (value - own);
    }
    mean.add(own);
    variance.add(squares / (kHalf - 1));
    third.add(cubes * kHalf / ((kHalf - 1) * (kHalf - 2)));
  }
  return {.mean = mean.mean(),
          .variance = variance.mean(),
          .error = std::hypot(variance.error(), 0.01 * variance.mean()),
          .third_moment = third.mean(),
          .samples = kHalf * std::ssize(halves)};
}

std::vector<HalfPatch> halves_of(const std::vector<const NoisePatch*>& patches,
                                 const Rings& spectrum) {
  std::vector<HalfPatch> halves;
  const std::size_t taken = std::min(patches.size(), kMostPatches);
  halves.reserve(2 * taken);
  for (std::size_t i = 0; i < taken; ++i) {
    const NoisePatch* patch = patches[i * patches.size() / taken];
    if (!holds_only_noise(*patch, spectrum)) continue;
    for (const int first : {0, kHalf}) {
      std::ranges::transform(
          std::span(*patch->relative_values).subspan(first, kHalf), halves.emplace_back().begin(),
          [&](double share) { return patch->lowest + share * (patch->highest - patch->lowest); });
    }
  }
  return halves;
}

/// Below the darkest level, the correction fades as the noise does.
void extend_downwards(const ChannelNoise& noise, std::optional<double> dark_level,
                      Knots& correction) {
  const PhotonLaw& law = noise.photons;
  const bool is_counted = law.gain > 0 && law.read_noise == 0 && dark_level;
  if (law.gain > 0 && !is_counted) return;
  const double darkest = is_counted ? *dark_level : noise.by_brightness.at.front(),
               first = correction.at.front();
  if (darkest >= first) return;
  const double share =
      is_counted ? 0 : std::min(noise.sigma_at(darkest) / noise.sigma_at(first), 1.0);
  correction.at.insert(correction.at.begin(), darkest);
  correction.values.insert(correction.values.begin(), share * correction.values.front());
}

}  // namespace

Levels levels_of(const std::vector<const NoisePatch*>& patches, const Rings& spectrum) {
  const std::vector<HalfPatch> halves = halves_of(patches, spectrum);
  if (halves.size() < kFewestHalves) return {};
  std::vector<std::pair<double, std::size_t>> order(halves.size());
  for (std::size_t i = 0; i < halves.size(); ++i) order[i] = {mean_of(halves[i ^ 1U]), i};
  std::ranges::sort(order);
  // Ties stay together, however their sums were rounded.
  const double tie = 1e-6 * (order.back().first - order.front().first);

  Levels levels;
  MeanVariance last;
  for (std::size_t next = 0; const double cut : kCuts) {
    std::vector<HalfPatch> level;
    const auto end = static_cast<std::size_t>(cut * static_cast<double>(order.size()));
    while (next < order.size() &&
           (next < end || level.size() < kFewestHalves || order.size() - next < kFewestHalves ||
            order[next].first - order[next - 1].first <= tie))
      level.push_back(halves[order[next++].second]);
    if (level.empty()) break;
    const MeanVariance own = moments_in(level);
    if (levels.empty() || own.mean > last.mean + kLeastStep * std::sqrt(last.variance)) {
      levels.push_back(std::move(level));
      last = own;
    } else {
      levels.back().insert(levels.back().end(), level.begin(), level.end());
    }
  }
  return levels;
}

std::vector<MeanVariance> moments_of(const Levels& levels) {
  std::vector<MeanVariance> points(levels.size());
  std::ranges::transform(levels, points.begin(), moments_in);
  return points;
}

Knots inverse_correction(const ChannelNoise& noise, const Levels& levels,
                         std::optional<double> dark_level) {
  const Stabiliser stabiliser = Stabiliser::of(noise);
  Knots correction;
  bool matters = false;
  double lost = 0, sigmas = 0;
  for (const std::vector<HalfPatch>& level : levels) {
    // A half's mean is about as noisy as a denoised value, and stands for one.
    Average results, losses;
    for (HalfPatch half : level) {
      const double mean = mean_of(half);
      stabiliser.forward(half);
      double result = mean_of(half);
      stabiliser.inverse(std::span(&result, 1));
      results.add(result);
      losses.add(mean - result);
    }
    if (!correction.empty() && results.mean() <= correction.at.back()) continue;
    correction.at.push_back(results.mean());
    correction.values.push_back(losses.mean());
    const double sigma = noise.sigma_at(results.mean());
    matters |= std::fabs(losses.mean()) > 3 * losses.error() + kLeastCorrection * sigma;
    lost += losses.sum;
    sigmas += losses.count * sigma;
  }
  // After a gamma or a logarithm the noise is biased itself, and a slight loss undoes that.
  if (!matters || (noise.photons.gain == 0 && std::fabs(lost) < kSlightLoss * sigmas)) return {};
  extend_downwards(noise, dark_level, correction);
  return correction;
}

}  // namespace quell
