#pragma once

#include <cmath>

#include "core/base/curve.h"
#include "core/image/sample_cast.h"

// What a stabiliser does to one value, by the same rules on every device.
namespace quell {

/// A straight line whose slope changes at some points.
struct Hinges {
  double slope = 1, level = 0;
  std::span<const double> at, changes;

  QUELL_SHARED double line(double value) const { return slope * value + level; }
  QUELL_SHARED double bend(std::size_t k, double value) const {
    return changes[k] * std::max(value - at[k], 0.0);
  }
  QUELL_SHARED double operator()(double value) const {
    double sum = line(value);
    for (std::size_t k = 0; k < at.size(); ++k) sum += bend(k, value);
    return sum;
  }
};

QUELL_SHARED double anscombe_root(double photons, double read_variance) {
  return std::sqrt(std::max(photons + 0.375 + read_variance, 0.0));
}

/// `changed`, unless `value` is unusable.
QUELL_SHARED double if_usable(double value, double changed) {
  return is_usable(value) ? changed : value;
}

/// Evens out noise that is `factor` times the usual, and the way back.
QUELL_SHARED double without_factor(double value, double centre, double factor) {
  return if_usable(value, centre + (value - centre) / factor);
}
QUELL_SHARED double with_factor(double value, double centre, double factor) {
  return if_usable(value, centre + (value - centre) * factor);
}

struct Transform {
  enum class Kind { none, poisson, tabulated, rician };

  Kind kind = Kind::none;
  double sigma = 1, per_sigma = 1, gain = 1, per_gain = 1, offset = 0;
  /// In photons.
  double read_variance = 0;
  double anscombe_of_zero = 0;
  /// What the inverse adds to the square of its argument.
  Curve correction;
  Hinges stretch, shrink, corrected;

  QUELL_SHARED double anscombe(double value) const {
    return sigma *
           (2 * anscombe_root((value - offset) * per_gain, read_variance) - anscombe_of_zero);
  }

  QUELL_SHARED double from_anscombe(double value) const {
    const double root = std::max(0.0, value * per_sigma + anscombe_of_zero) / 2;
    return offset + gain * (root * root + correction(root) - read_variance);
  }

  QUELL_SHARED double from_mean_magnitude(double value) const {
    // Below this signal, in sigmas, the inverse is a straight line. The exact one is infinitely
    // steep at zero, and would turn the last trace of noise in the background into blotches.
    constexpr double kKnee = 0.7;
    const double mean = std::max(0.0, value * per_sigma);
    const double power = std::max(mean * mean + correction(mean), 0.0);
    return sigma * std::min(std::sqrt(power), power / kKnee);
  }

  /// Of a value, in photons.
  QUELL_SHARED double photon_variance(double value) const {
    return std::max((value - offset) * per_gain + read_variance, 0.0);
  }

  /// These call `apply(step)` for each step in turn, which takes a usable value to the next.
  template <class Apply>
  QUELL_SHARED void forward_steps(Apply apply) const {
    if (kind == Kind::tabulated) apply(stretch);
    if (kind == Kind::poisson) apply([this](double value) { return anscombe(value); });
  }
  template <class Apply>
  QUELL_SHARED void inverse_steps(Apply apply) const {
    if (kind == Kind::tabulated) apply(shrink);
    if (kind == Kind::poisson) apply([this](double value) { return from_anscombe(value); });
    if (!corrected.at.empty()) apply(corrected);
    if (kind == Kind::rician) apply([this](double value) { return from_mean_magnitude(value); });
  }

  QUELL_SHARED double forward(double value) const {
    forward_steps([&](const auto& step) { value = if_usable(value, step(value)); });
    return value;
  }
  QUELL_SHARED double inverse(double value) const {
    inverse_steps([&](const auto& step) { value = if_usable(value, step(value)); });
    return value;
  }
};

}  // namespace quell
