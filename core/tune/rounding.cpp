#include "core/tune/rounding.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/base/selection.h"
#include "core/image/crops.h"
#include "core/image/sample_cast.h"
#include "core/solve/plan.h"
#include "core/stream/run.h"

// Rounding is weighed against the error that smoothing leaves, which is estimated without a noise
// model, in two parts. What was removed is put back with random signs and removed again (a wild
// bootstrap), and what was not removed still shows as roughness.
namespace quell {
namespace {

constexpr double kMostDecibels = 0.5, kMostMeanShift = 0.01;
/// Noise of this many steps leaves, after any smoothing, an error that hides the rounding.
constexpr double kSafeSigma = 12;
/// An 8-bit image that reaches this level is a picture, which other programs expect in 8 bits.
constexpr double kPictureLevel = 48;
constexpr Index kVoxels = Index{1} << 16, kMostChannels = 4;

/// Over the crops' voxels, in steps of the stored type.
struct Sums {
  double magnitude = 0, shift = 0;
  /// Squared.
  double rounding = 0, error = 0;
};

/// The variance of white noise that would be as rough as a crop is, edges aside.
double roughness_of(std::span<const double> values, Index width) {
  std::vector<double> details;
  for (Index i = width; i < std::ssize(values); ++i) {
    if (i % width == 0) continue;
    const double detail = values[i] - values[i - 1] - values[i - width] + values[i - width - 1];
    if (is_usable(detail)) details.push_back(std::abs(detail) / 2);
  }
  if (details.empty()) return 0;
  return std::pow(value_at_rank(details, std::ssize(details) / 2) / 0.6745, 2);
}

Sums probe(const Plan& plan, const std::vector<WeightedCrop>& crops, Index channel,
           const Scaling& scaling, Backend& backend, const std::stop_token& stop) {
  Image stack = stacked(*plan.job.input, crops, channel);
  const Shape& sizes = stack.info().sizes;
  const Job job{.input = &stack,
                .recipe = {.method = "fgp-tv",
                           .slicewise = !plan.axes.along_z(),
                           .spacing = spacing_of(plan.job),
                           .noise = {.model = NoiseModel::gaussian, .auto_mask = false}},
                .survey = {plan.job.survey[channel]}};
  const auto smoothed = [&] {
    Image result(sizes, DType::float64);
    run(job, result, backend, {.stop = stop, .history = false});
    return result;
  };
  const Image first = smoothed();
  const auto u = first.samples<double>();
  Random random(1);
  for (Index i = 0; double& value : stack.samples<double>()) {
    if (random.bits() % 2 == 0 && is_usable(value)) value = 2 * u[i] - value;
    ++i;
  }
  const Image second = smoothed();

  Sums sums;
  const Index count = sizes.count() / sizes.t;
  for (Index t = 0; t < sizes.t; ++t) {
    const double weight = crops[t].weight,
                 roughness = roughness_of(u.subspan(t * count, count), sizes.x);
    for (Index i = t * count; i < (t + 1) * count; ++i) {
      if (!is_usable(u[i])) continue;
      const double stored = (u[i] - scaling.intercept) / scaling.slope,
                   rounding = std::rint(stored) - stored;
      const double change = second.samples<double>()[i] - u[i];
      sums.magnitude += weight * std::abs(stored);
      sums.shift += weight * rounding;
      sums.rounding += weight * rounding * rounding;
      sums.error += weight * (change * change + roughness) / (scaling.slope * scaling.slope);
    }
  }
  return sums;
}

}  // namespace

std::string harm_of_rounding(const Job& job, Backend& backend, const std::stop_token& stop,
                             const ImageInfo* stored) {
  const ImageInfo& info = stored != nullptr ? *stored : job.input->info();
  if (is_float(info.dtype)) return {};
  const Plan plan = plan_for(job);
  const Index colours = std::ssize(plan.noise_sigma), tried = std::min(colours, kMostChannels);
  const double step = std::abs(info.scaling.slope);
  // The quietest channels suffer most.
  std::vector<Index> channels;
  for (Index c = 0; c < colours; ++c) {
    const double sigma = plan.noise_sigma[c];
    if (plan.noise.channels[c].is_solved && sigma > 0 && sigma < kSafeSigma * step)
      channels.push_back(c);
  }
  if (channels.empty()) return {};
  std::ranges::stable_sort(channels, {}, [&](Index c) { return plan.noise_sigma[c]; });
  channels.resize(std::min(std::ssize(channels), tried));
  const auto crops = representative_crops(*plan.job.input, plan.axes.along_z(), kVoxels);
  if (crops.empty()) return {};

  for (const Index c : channels) {
    const Sums sums = probe(plan, crops, c, info.scaling, backend, stop);
    if (sums.rounding == 0) continue;
    const ChannelSurvey& levels = plan.job.survey[c];
    const bool is_8_bit = info.dtype == DType::uint8;
    if (is_8_bit && info.rgb) continue;
    const double shift = std::abs(sums.shift) / sums.magnitude;
    if (shift > kMostMeanShift)
      return fmt::format("Rounding to {} would change the mean by about {:.0f}%",
                         name_of(info.dtype), 100 * shift);
    const bool is_picture =
        is_8_bit &&
        (levels.median - info.scaling.intercept) / info.scaling.slope + levels.range / step >=
            kPictureLevel;
    if (!is_picture && 10 * std::log10(1 + sums.rounding / sums.error) > kMostDecibels)
      return fmt::format("Rounding to {} would undo much of the denoising", name_of(info.dtype));
  }
  return {};
}

}  // namespace quell
