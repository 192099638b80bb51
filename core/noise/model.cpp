#include "core/noise/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace quell {
namespace {

std::string describe_variation(const ChannelNoise& noise) {
  std::vector<std::string> causes;
  if (!noise.by_brightness.empty()) causes.emplace_back("brightness");
  if (!noise.by_place.empty()) causes.emplace_back("place");
  if (!noise.by_frame.empty()) causes.emplace_back("frame");
  const std::string varying = fmt::format("by {}", fmt::join(causes, " and "));
  if (noise.photons.gain == 0) return "varying " + varying;
  return fmt::format("as photons with a gain of {:.3g}{}", noise.photons.gain,
                     causes.empty() ? "" : " and " + varying);
}

std::string describe_correlation(const ChannelNoise& noise) {
  std::vector<std::string> ties;
  if (std::fabs(noise.correlation(0) - noise.correlation(1)) > 0.15) {
    ties.push_back(
        fmt::format("{:.2f} along x, {:.2f} along y", noise.correlation(0), noise.correlation(1)));
  } else if (noise.correlation() != 0) {
    ties.push_back(fmt::format("{:.2f} in a slice", noise.correlation()));
  }
  if (noise.correlation(2) != 0)
    ties.push_back(fmt::format("{:.2f} between slices", noise.correlation(2)));
  if (!noise.frame_autocorrelation.empty())
    ties.push_back(fmt::format("{:.2f} between frames", noise.frame_autocorrelation.front()));
  return ties.empty() ? "white" : fmt::format("correlated by {}", fmt::join(ties, " and "));
}

}  // namespace

double Knots::operator()(double x) const { return between_knots(at, values, x); }

double ChannelNoise::correlation(int axis) const {
  return autocorrelation[axis].empty() ? 0 : autocorrelation[axis].front();
}

double ChannelNoise::strength_factor(double slice_weight) const {
  // Measured on photographs and the phantom. Slices with noise of their own average some away.
  const double help_from_slices = slice_weight * slice_weight * (1 - correlation(2)) / 2;
  // On a steep slope a regulariser takes little noise away, and flattens the picture all the same.
  const double smoothable = std::min(flatness / 0.72, 1.0);
  return (1 + std::max(correlation(), 0.0) * (1 - help_from_slices)) * smoothable * smoothable;
}

double ChannelNoise::sigma_at(double brightness) const {
  if (photons.gain == 0) return by_brightness.empty() ? sigma : by_brightness(brightness);
  // A few voxels with no photon do not show that none was due.
  const double least = std::min(0.1 * photons.gain, 0.5 * sigma);
  return std::max(
      {std::sqrt(std::max(photons.variance_at(brightness), 0.0)), photons.read_noise, least});
}

Factors ChannelNoise::factors(const Shape& sizes) const {
  return {sizes, by_place.size, by_place.values, by_frame.at, by_frame.values};
}

void ChannelNoise::make_even() {
  least_sigma = most_sigma = sigma;
  photons = {};
  by_brightness = inverse_correction = by_frame = {};
  by_place = {};
}

void ChannelNoise::scale_to(double new_sigma) {
  if (sigma == 0 || new_sigma == 0) {
    sigma = new_sigma;
    return make_even();
  }
  const double factor = new_sigma / sigma;
  // Another gain makes another transform.
  if (factor != 1 && photons.gain > 0) inverse_correction = {};
  sigma = new_sigma;
  least_sigma *= factor;
  most_sigma *= factor;
  photons.gain *= factor * factor;
  photons.read_noise *= factor;
  for (double& value : by_brightness.values) value *= factor;
}

double to_18_bits(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::rint(std::ldexp(fraction, 18)), exponent - 18);
}

std::string describe(const ChannelNoise& noise) {
  if (noise.sigma == 0) return "none found";
  std::vector<std::string> parts{fmt::format("σ = {:.4g}", noise.sigma)};
  if (noise.follows_brightness() || noise.follows_place()) {
    parts[0] += fmt::format(", from {:.3g} to {:.3g}, {}", noise.least_sigma, noise.most_sigma,
                            describe_variation(noise));
  }
  parts.push_back(describe_correlation(noise));
  if (noise.is_magnitude) parts.emplace_back("a magnitude image, as in MRI");
  if (noise.has_hot_pixels) parts.emplace_back("with hot pixels");
  for (const Background& background : noise.backgrounds) {
    parts.push_back(
        fmt::format("no data where it is {:.6g}", (background.lowest + background.highest) / 2));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::vector<double> spectrum_of(const std::vector<double>& autocorrelation, int count) {
  std::vector<double> powers(count, 1);
  for (int i = 0; i < count; ++i) {
    const double frequency = std::numbers::pi * i / (count - 1);
    for (int lag = 1; const double correlation : autocorrelation)
      powers[i] += 2 * correlation * std::cos(frequency * lag++);
    powers[i] = std::max(powers[i], 0.0);
  }
  return powers;
}

}  // namespace quell
