#include "core/noise/field.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/selection.h"

namespace quell {
namespace {

constexpr std::array kMostNodes{12, 12, 6};
/// Of the blurs, as shares of the image's side. Each refines what the one before left.
constexpr std::array kWidths{0.3, 0.08, 0.08};
/// The weight that it takes to move a factor half way.
constexpr double kFieldInertia = 6, kFrameInertia = 1;

/// In steps of half a percent, so that a report holds them in a few digits.
double sigma_factor(double variance_factor) {
  return std::rint(std::sqrt(std::max(variance_factor, 1e-3)) * 200) / 200;
}

}  // namespace

FieldFit::FieldFit(const Readings& readings, const Shape& sizes) : readings_(readings) {
  for (int axis = 0; axis < 3; ++axis) {
    const Index length = along(sizes, axis);
    size_[axis] =
        length < 12 ? 1 : static_cast<int>(std::clamp<Index>(length / 8, 2, kMostNodes[axis]));
  }
  nodes_.reserve(readings.size());
  for (const NoisePatch* patch : readings.patches) {
    auto [at, size] = patch->region;
    int node = 0;
    for (const int axis : {2, 1, 0}) {
      const Index twice_last = std::max<Index>(2 * (along(sizes, axis) - 1), 1);
      const Index twice_middle = 2 * along(at, axis) + along(size, axis) - 1;
      node = node * size_[axis] +
             static_cast<int>((twice_middle * (size_[axis] - 1) + twice_last / 2) / twice_last);
    }
    nodes_.push_back(node);
  }
}

std::vector<double> FieldFit::blurred(std::vector<double> values, double width) const {
  constexpr int kMost = kMostNodes[0];
  for (int axis = 0, stride = 1; axis < 3; stride *= size_[axis++]) {
    const int length = size_[axis];
    if (length == 1) continue;
    std::array<double, std::size_t{2} * kMost> taps{};
    for (int i = 0; i < length; ++i)
      taps[kMost - i] = taps[kMost + i] = std::exp(-std::pow(i / (width * (length - 1)), 2) / 2);
    for (int first = 0; first < std::ssize(values); first += length * stride) {
      for (int line = first; line < first + stride; ++line) {
        std::array<double, kMost> sums{};
        for (int from = 0; from < length; ++from) {
          const double value = values[line + from * stride];
          for (int to = 0; to < kMost; ++to) sums[to] += taps[kMost + to - from] * value;
        }
        for (int to = 0; to < length; ++to) values[line + to * stride] = sums[to];
      }
    }
  }
  return values;
}

std::vector<double> FieldFit::fit(std::span<const double> expected) {
  factors_.assign(Index{size_[0]} * size_[1] * size_[2], 1);
  std::vector<double> weights(factors_.size()), sums(factors_.size()), excess(factors_.size());
  for (std::size_t i = 0; i < readings_.size(); ++i) {
    weights[nodes_[i]] += readings_.weights[i];
    sums[nodes_[i]] += readings_.weights[i] * readings_.variances[i] / expected[i];
  }
  for (const double width : kWidths) {
    for (std::size_t node = 0; node < factors_.size(); ++node)
      excess[node] = std::min(sums[node] / factors_[node], 4 * weights[node]) - weights[node];
    const std::vector<double> pull = blurred(excess, width), support = blurred(weights, width);
    for (std::size_t node = 0; node < factors_.size(); ++node)
      factors_[node] *= 1 + pull[node] / (support[node] + kFieldInertia);
  }
  // The level is left to the law, so that a gain means the same with or without a field.
  const double mean = std::inner_product(weights.begin(), weights.end(), factors_.begin(), 0.0) /
                      std::reduce(weights.begin(), weights.end());
  for (double& factor : factors_) factor /= mean;
  std::vector<double> result(readings_.size());
  std::ranges::transform(nodes_, result.begin(), [&](int node) { return factors_[node]; });
  return result;
}

Lattice FieldFit::lattice() const {
  Lattice result{size_, factors_};
  std::ranges::transform(factors_, result.values.begin(), sigma_factor);
  return result;
}

FrameFit::FrameFit(const Readings& readings, const Shape& sizes) : readings_(readings) {
  std::vector<double> own;
  own.reserve(readings.size());
  for (const NoisePatch* patch : readings.patches) {
    const Position& at = patch->region.origin;
    own.push_back(static_cast<double>(sizes.t > 1 ? at.t : at.z));
  }
  // A plane's patches come together.
  std::ranges::unique_copy(own, back_inserter(frames_));
  std::ranges::sort(frames_);
  frames_.erase(std::unique(frames_.begin(), frames_.end()), frames_.end());
  numbers_.reserve(readings.size());
  for (const double frame : own)
    numbers_.push_back(std::ranges::lower_bound(frames_, frame) - frames_.begin());
  factors_.assign(frames_.size(), 1);
}

std::vector<double> FrameFit::for_each_reading() const {
  std::vector<double> result(readings_.size());
  std::ranges::transform(numbers_, result.begin(), [&](Index number) { return factors_[number]; });
  return result;
}

std::vector<double> FrameFit::by_medians() {
  const auto median = [](const std::vector<double>& values) {
    return value_at_rank(values, std::ssize(values) / 2);
  };
  std::vector<std::vector<double>> variances(frames_.size());
  for (std::size_t i = 0; i < readings_.size(); ++i)
    variances[numbers_[i]].push_back(readings_.clean[0][i] + readings_.clean[1][i]);
  std::ranges::transform(variances, factors_.begin(), median);
  const double usual = median(factors_);
  for (double& factor : factors_) factor = usual > 0 ? std::max(factor / usual, 1e-3) : 1;
  return for_each_reading();
}

std::vector<double> FrameFit::fit(std::span<const double> expected) {
  std::vector<double> sums(frames_.size());
  weights_.assign(frames_.size(), 0);
  for (std::size_t i = 0; i < readings_.size(); ++i) {
    weights_[numbers_[i]] += readings_.weights[i];
    sums[numbers_[i]] += readings_.weights[i] * readings_.variances[i] / expected[i];
  }
  for (std::size_t i = 0; i < frames_.size(); ++i)
    factors_[i] = (sums[i] + kFrameInertia) / (weights_[i] + kFrameInertia);
  return for_each_reading();
}

bool FrameFit::is_telling(double coefficients) const {
  double total = 0, sum = 0, squares = 0;
  for (std::size_t i = 0; i < frames_.size(); ++i) {
    total += weights_[i];
    sum += weights_[i] * std::log(factors_[i]);
    squares += weights_[i] * std::pow(std::log(factors_[i]), 2);
  }
  const double chance = 2 * static_cast<double>(frames_.size()) / (total * coefficients);
  return squares / total - std::pow(sum / total, 2) > 0.2 * 0.2 + 3 * chance;
}

Knots FrameFit::knots() const {
  Knots result{frames_, factors_};
  std::ranges::transform(factors_, result.values.begin(), sigma_factor);
  return result;
}

}  // namespace quell
