#include "core/noise_fit.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "core/noise_stabiliser.h"

namespace quell {
namespace {

constexpr Index kFitBudget = 8 * kSurveyBudget;
constexpr std::size_t kBins = 16, kLeastInBin = 12;

/// A patch's variance as its lower and its higher frequencies tell it. The first chooses patches
/// and the second measures them.
struct Reading {
  const Patch* patch;
  double coarse = 0, fine = 0;
};

struct Readings {
  std::vector<Reading> by_mean;
  int fine_coefficients = 0;
};

Readings readings_of(const PatchSample& sample, NoiseLevel shape) {
  shape.scale_to(1);
  int top = kDiagonals - 1;
  while (top > 0 && sample.coefficients[top] == 0) --top;
  const int first_fine = top / 2 + 1;
  const auto* counts = sample.coefficients.data();
  const int coarse_coefficients = std::max(1, std::reduce(counts + 1, counts + first_fine));
  Readings readings{.fine_coefficients = std::reduce(counts + first_fine, counts + top + 1)};
  for (const Patch& patch : sample.patches) {
    Reading& reading = readings.by_mean.emplace_back(Reading{&patch});
    for (int diagonal = 1; diagonal <= top; ++diagonal) {
      (diagonal < first_fine ? reading.coarse : reading.fine) +=
          patch.energy[diagonal] / (shape.spectrum[diagonal] * shape.spectrum[diagonal]);
    }
    reading.coarse /= coarse_coefficients;
    reading.fine /= readings.fine_coefficients;
  }
  std::ranges::stable_sort(readings.by_mean, {},
                           [](const Reading& one) { return one.patch->mean; });
  return readings;
}

MeanVariance measure_bin(std::span<Reading> bin, int fine_coefficients) {
  const auto mean_of = [&](std::size_t count, auto figure) {
    double sum = 0;
    for (const Reading& reading : bin.first(count)) sum += std::invoke(figure, reading);
    return sum / static_cast<double>(count);
  };
  std::ranges::stable_sort(bin, {}, &Reading::coarse);
  std::size_t count = std::min(bin.size(), std::max(kLeastInBin / 2, bin.size() / 8));
  // Every patch that is hardly rougher than that noise alone can join in.
  const double noise_alone = 1.4 * mean_of(count, &Reading::fine);
  while (count < bin.size() && bin[count].coarse <= noise_alone) ++count;

  const double variance = mean_of(count, &Reading::fine);
  const double texture = std::max(mean_of(count, &Reading::coarse) - variance, 0.0);
  const double chance =
      variance * std::sqrt(2.0 / (static_cast<double>(count) * fine_coefficients));
  return {
      .mean = mean_of(count, [](const Reading& one) { return one.patch->mean; }),
      .variance = variance,
      .error = std::hypot(chance, 0.01 * variance, 0.1 * texture),
      .third_moment = mean_of(count, [](const Reading& one) { return one.patch->third_moment; }),
      .samples = static_cast<Index>(count) * bin.front().patch->region.size.count()};
}

PatchSample unsaturated_sample(const Source& source, const Region& within, Index channel) {
  PatchSample sample = sample_channel(source, within, channel, kFitBudget);
  // Patches at the lowest value stay: with few photons, it is the commonest.
  std::erase_if(sample.patches,
                [&](const Patch& patch) { return is_saturated_above(patch, sample); });
  return sample;
}

/// variance = slope · (mean − pivot) + level
struct Line {
  double pivot = 0, level = 0, slope = 0, slope_error = 0;

  double at(double mean) const { return level + slope * (mean - pivot); }
};

/// Weighted least squares, in which points far from the line count for less each round. `anchor` is
/// a mean and a variance that the line must pass through.
Line fit_line(const std::vector<MeanVariance>& points, std::optional<double> slope,
              std::optional<std::pair<double, double>> anchor) {
  Line line;
  for (int round = 0; round < 8; ++round) {
    const auto sum = [&](auto term) {
      double total = 0;
      for (const MeanVariance& point : points) {
        const double miss = round == 0 ? 0 : (point.variance - line.at(point.mean)) / point.error;
        total += term(point) / (point.error * point.error * (1 + miss * miss / 6));
      }
      return total;
    };
    using Point = const MeanVariance&;
    const double weight = sum([](Point) { return 1; });
    Line next{anchor ? anchor->first : sum([](Point point) { return point.mean; }) / weight,
              anchor ? anchor->second : sum([](Point point) { return point.variance; }) / weight};
    const double spread = sum([&](Point point) { return std::pow(point.mean - next.pivot, 2); });
    if (slope || !(spread > 0)) {
      next.slope = slope.value_or(0);
    } else {
      next.slope = sum([&](Point point) {
                     return (point.mean - next.pivot) * (point.variance - next.level);
                   }) /
                   spread;
      next.slope_error = 1 / std::sqrt(spread);
    }
    line = next;
  }
  return line;
}

/// The line fixes only read_noise² − gain · offset. Photon noise is skewed and read noise is not,
/// so the third moment, which is gain times the photons' variance, tells them apart.
double read_variance_by_skew(const std::vector<MeanVariance>& points, const Line& line) {
  const double darkest = std::max(line.at(points.front().mean), 0.0);
  double sum = 0, weights = 0;
  for (const MeanVariance& point : points) {
    const double weight = static_cast<double>(point.samples) * std::pow(line.slope, 2) /
                          (6 * std::pow(point.error * 10 + point.variance, 3));
    sum += weight * (point.variance - point.third_moment / line.slope);
    weights += weight;
  }
  const double estimate = sum / weights, with_no_offset = line.at(0);
  const bool needs_no_offset = with_no_offset >= 0 && with_no_offset <= darkest &&
                               std::fabs(estimate - with_no_offset) < 3 / std::sqrt(weights) + darkest / 4;
  return needs_no_offset ? with_no_offset : std::clamp(estimate, 0.0, darkest);
}

/// Whether many samples hold no photon and no read noise. Areas of them are constant, and so are
/// missing from the patches, though they fix the line's foot exactly.
bool counts_from_lowest(const PatchSample& sample, const Line& line) {
  return std::ranges::count(sample.values, sample.lowest) * 50 > std::ssize(sample.values) &&
         std::fabs(line.at(sample.lowest)) < line.slope * line.slope;
}

/// The mean of the patches that hold no signal, where enough of them look like Rayleigh noise.
std::optional<double> background_mean(const PatchSample& sample, double sigma) {
  double mean = kRayleighMean * sigma, variance = 0;
  for (int round = 0; round < 4; ++round) {
    double means = 0, variances = 0, count = 0;
    for (const Patch& patch : sample.patches) {
      if (patch.partly_constant || std::fabs(patch.mean - mean) > 0.2 * mean) continue;
      means += patch.mean;
      variances += std::reduce(patch.energy.begin(), patch.energy.end()) /
                   static_cast<double>(patch.region.size.count() - 1);
      ++count;
    }
    if (count == 0 || count * 50 < static_cast<double>(sample.patches.size())) return {};
    mean = means / count;
    variance = variances / count;
  }
  const double expected = rician_variance(kRayleighMean) * std::pow(mean / kRayleighMean, 2);
  return std::fabs(variance / expected - 1) < 0.08 ? std::optional(mean) : std::nullopt;
}

}  // namespace

std::vector<MeanVariance> noise_by_brightness(const PatchSample& sample, const NoiseLevel& noise) {
  if (sample.patches.empty()) return {};
  auto [readings, fine_coefficients] = readings_of(sample, noise);
  const auto mean_at = [&all = readings](std::size_t i) { return all[i].patch->mean; };
  // A bin ends when it is full or wide, so that a few bright patches get bins of their own.
  const std::size_t total = readings.size(), full = std::max(total / kBins, 2 * kLeastInBin);
  const double wide = (mean_at((total - 1) * 199 / 200) - mean_at(0)) / kBins;
  std::vector<MeanVariance> points;
  for (std::size_t first = 0, end = 0; first < total; first = end) {
    end = std::min(first + kLeastInBin, total);
    while (end < total && end - first < full && mean_at(end) - mean_at(first) < wide) ++end;
    if (total - end < kLeastInBin) end = total;
    const MeanVariance point =
        measure_bin(std::span(readings).subspan(first, end - first), fine_coefficients);
    if (point.variance > 0) points.push_back(point);
  }
  return points;
}

PoissonFit fit_poisson(const Source& source, Index channel, const NoiseLevel& noise,
                       const KnownPoisson& known) {
  const PatchSample sample = unsaturated_sample(source, whole(source.info().sizes), channel);
  PoissonFit fit{.gain = known.gain.value_or(0),
                 .offset = known.offset.value_or(0),
                 .read_noise = known.read_noise.value_or(noise.sigma()),
                 .points = noise_by_brightness(sample, noise)};
  if (!fit.points.empty()) {
    const auto through = [&](double read_noise) {
      return fit_line(fit.points, known.gain, std::pair(fit.offset, read_noise * read_noise));
    };
    Line line = known.offset && known.read_noise ? through(*known.read_noise)
                                                 : fit_line(fit.points, known.gain, {});
    if (known.offset && line.at(fit.offset) < 0 && !known.read_noise) line = through(0);
    const bool is_counted = !known.offset && !known.read_noise && counts_from_lowest(sample, line);
    if (is_counted) {
      fit.offset = sample.lowest;
      line = through(0);
    }
    if (line.slope > 3 * line.slope_error) {
      fit.gain = line.slope;
      const double read_variance = known.offset || is_counted ? line.at(fit.offset) : read_variance_by_skew(fit.points, line);
      fit.read_noise = known.read_noise.value_or(std::sqrt(std::max(read_variance, 0.0)));
      const double offset = (fit.read_noise * fit.read_noise - line.at(0)) / line.slope;
      fit.offset = known.offset.value_or(std::fabs(offset) < 1e-9 * fit.gain ? 0 : offset);
    }
  }
  const double mean = std::reduce(sample.values.begin(), sample.values.end()) /
                      static_cast<double>(std::max<std::size_t>(sample.values.size(), 1));
  // No less than a hundredth of a photon, so that an image darker than its offset has a scale.
  fit.typical_sigma = std::sqrt(std::max(fit.variance_at(mean), 0.01 * fit.gain * fit.gain));
  return fit;
}

double fit_rician(const Source& source, Index channel, const NoiseLevel& noise,
                  const std::optional<Region>& noise_region) {
  PatchSample sample =
      unsaturated_sample(source, noise_region.value_or(whole(source.info().sizes)), channel);
  std::erase_if(sample.patches, [](const Patch& patch) { return patch.partly_constant; });
  const std::vector<MeanVariance> points = noise_by_brightness(sample, noise);
  if (points.empty() || noise.sigma() == 0) return noise.sigma();
  double sigma = 0, least_miss = INFINITY;
  for (int step = -200; step <= 400; ++step) {
    const double candidate = noise.sigma() * std::exp(0.0025 * step);
    double miss = 0;
    for (const MeanVariance& point : points) {
      const double expected = candidate * candidate * rician_variance(point.mean / candidate);
      miss += std::log1p(std::pow((point.variance - expected) / point.error, 2) / 6);
    }
    if (miss < least_miss) std::tie(sigma, least_miss) = std::pair(candidate, miss);
  }
  // The background's mean gives sigma more exactly, and decides whether it comes out black.
  // A faint signal looks much the same, so it is believed only within the fit's own error.
  const double from_background = background_mean(sample, sigma).value_or(0) / kRayleighMean;
  const double doubt = noise.correlation() != 0 || noise_region ? 0.12 : 0.015;
  return std::fabs(from_background / sigma - 1) < doubt ? from_background : sigma;
}

}  // namespace quell
