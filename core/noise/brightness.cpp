#include "core/noise/brightness.h"

#include <algorithm>
#include <cmath>

namespace quell {
namespace {

constexpr std::size_t kBins = 12, kLeastInBin = 12;

}  // namespace

BrightnessBins::BrightnessBins(const Readings& readings)
    : readings_(readings), bins_(readings.size()) {
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(bins_.size());
  for (const double mean : readings.means) order.emplace_back(mean, order.size());
  std::ranges::sort(order);
  const std::size_t total = order.size(), full = std::max(total / kBins, 2 * kLeastInBin);
  const double wide = (order[(total - 1) * 199 / 200].first - order[0].first) / kBins;
  for (std::size_t first = 0, end = 0; first < total; first = end, ++count_) {
    double variances = 0;
    for (; end < total; ++end) {
      const std::size_t size = end - first;
      const double width = order[end].first - order[first].first;
      // A bin ends when it is full or wide, so that a few bright patches get bins of their own.
      // Means that differ by less than the noise may be of one brightness.
      if (size >= kLeastInBin && total - end >= kLeastInBin && (size >= full || width >= wide) &&
          width * width * static_cast<double>(size) > 0.64 * variances &&
          order[end].first > order[end - 1].first)
        break;
      const std::size_t i = order[end].second;
      variances += std::min(readings.clean[0][i], readings.clean[1][i]);
      bins_[i] = count_;
    }
  }
}

std::vector<MeanVariance> BrightnessBins::points(std::span<const double> factors) const {
  struct Sums {
    double weight = 0, mean = 0, variance = 0, squares = 0, rough = 0, third_moment = 0;
  };
  std::vector<Sums> bins(count_);
  for (std::size_t i = 0; i < bins_.size(); ++i) {
    const double weight = readings_.weights[i], inverse = 1 / factors[i];
    const double variance = readings_.variances[i] * inverse;
    Sums& sums = bins[bins_[i]];
    sums.weight += weight;
    sums.mean += weight * readings_.means[i];
    sums.variance += weight * variance;
    sums.squares += weight * variance * variance;
    sums.rough += weight * (readings_.rough[0][i] + readings_.rough[1][i]) * inverse / 2;
    sums.third_moment += weight * readings_.third_moments[i];
  }
  std::vector<MeanVariance> points;
  for (const Sums& sums : bins) {
    const double variance = sums.variance / sums.weight;
    if (!(variance > 0)) continue;
    const double chance = variance * std::sqrt(2 / (sums.weight * readings_.coefficients));
    const double texture = std::max(sums.rough / sums.weight - variance, 0.0);
    points.push_back({.mean = sums.mean / sums.weight,
                      .variance = variance,
                      .error = std::hypot(chance, 0.01 * variance, 0.1 * texture),
                      .third_moment = sums.third_moment / sums.weight,
                      .samples = static_cast<Index>(sums.weight * kPatchSide * kPatchSide),
                      .scatter = (sums.squares / sums.weight / (variance * variance) - 1) *
                                 readings_.coefficients * readings_.overlap / 2});
  }
  return points;
}

VarianceLine fit_line(const std::vector<MeanVariance>& points, std::optional<double> slope,
                      std::optional<std::pair<double, double>> anchor) {
  VarianceLine line;
  for (int round = 0; round < 8; ++round) {
    const auto sum = [&](auto term) {
      double total = 0;
      for (const MeanVariance& point : points) {
        const double miss = round == 0 ? 0 : (point.variance - line.at(point.mean)) / point.error;
        // Edges and texture only ever add variance.
        total +=
            term(point) / (point.error * point.error * (1 + miss * miss / (miss > 0 ? 3.5 : 6)));
      }
      return total;
    };
    using Point = const MeanVariance&;
    const double weight = sum([](Point) { return 1; });
    VarianceLine next{
        anchor ? anchor->first : sum([](Point point) { return point.mean; }) / weight,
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

}  // namespace quell
