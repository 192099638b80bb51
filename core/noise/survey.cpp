#include "core/noise/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>

#include "core/base/error.h"
#include "core/base/selection.h"
#include "core/image/image.h"
#include "core/noise/grid.h"
#include "core/noise/plane_likeness.h"

namespace quell {
namespace {

constexpr Index kLeastNoiseRegion = 64;

/// The value at `share` of the way through `values` in the given order, interpolated. Quick for a
/// small share.
template <class Order>
double tail_percentile(const std::vector<double>& values, double share, Order order) {
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  std::vector<double> tail(std::min(below + 2, values.size()));
  std::partial_sort_copy(values.begin(), values.end(), tail.begin(), tail.end(), order);
  return tail[below] + (tail.back() - tail[below]) * (rank - static_cast<double>(below));
}

double range_of(const std::vector<double>& values) {
  if (values.empty()) return 0;
  for (const double share : {0.001, 0.0}) {
    const double span = tail_percentile(values, share, std::greater{}) -
                        tail_percentile(values, share, std::less{});
    if (span > 0) return span;
  }
  return 0;
}

/// Of the sample and of how it is searched: a word of Fowler, Noll and Vo's hash.
std::string fingerprint_of(const std::vector<double>& values, const Shape& sizes,
                           const NoiseSearch& search) {
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto mix = [&](std::uint64_t word) { hash = (hash ^ word ^ word >> 32) * 0x100000001b3; };
  for (const double value : values) mix(std::bit_cast<std::uint64_t>(value));
  const auto [at, size] = search.region.value_or(Region{});
  for (const Index number :
       {sizes.t, sizes.z, sizes.y, sizes.x, at.z, at.y, at.x, size.z, size.y, size.x})
    mix(number);
  return fmt::format("{:016x}", hash);
}

double negative_share_of(const std::vector<double>& values, double floor, const ImageInfo& info) {
  const auto count = std::ranges::count_if(values, [&](double value) {
    return value < floor &&
           std::ranges::none_of(
               info.fill_ranges,
               [&](const auto& range) { return range[0] <= value && value <= range[1]; });
  });
  return static_cast<double>(count) / static_cast<double>(values.size());
}

void check_noise_region(const Region& region, const Shape& sizes) {
  const Region spatial{{.z = region.origin.z, .y = region.origin.y, .x = region.origin.x},
                       {.z = region.size.z, .y = region.size.y, .x = region.size.x}};
  if (!contains(whole(sizes), spatial)) {
    throw UsageError(
        fmt::format("The noise region is not inside the image of {}.", describe(sizes)));
  }
  if (spatial.size.count() < kLeastNoiseRegion) {
    throw UsageError(fmt::format("The noise region needs at least {} samples, and has {}.",
                                 kLeastNoiseRegion, spatial.size.count()));
  }
}

}  // namespace

Survey survey(const Source& source, const NoiseSearch& search) {
  const Shape& sizes = source.info().sizes;
  if (search.region) check_noise_region(*search.region, sizes);
  // The channels of a spectrum share the time that three would take.
  NoiseSearch each = search;
  each.patches = std::clamp(3 * search.patches / sizes.c, kFewestPatches, search.patches);
  Survey result(sizes.c);
  for (Index c = 0; c < sizes.c; ++c) {
    std::vector<double> values = sample_values(source, c, kSmallImage);
    double range = range_of(values);
    // A small object in a constant background may have been missed.
    if (sizes.count() / sizes.c > kSmallImage && range == 0) {
      values = sample_values(source, c, 16 * kSmallImage);
      range = range_of(values);
    }
    if (values.empty()) continue;
    auto [noise, basis] = measure_noise(source, c, each);
    noise.fingerprint = fingerprint_of(values, sizes, search);
    const double sigma = noise.sigma;
    result[c] = {.median = value_at_rank(values, (std::ssize(values) - 1) / 2),
                 .range = range,
                 .sigma = sigma,
                 .noise = std::move(noise),
                 .basis = std::move(basis),
                 .negative_share =
                     negative_share_of(values, -std::max(5 * sigma, 0.02 * range), source.info())};
  }
  const bool unrelated = planes_are_unrelated(source);
  for (ChannelSurvey& channel : result) channel.planes_are_unrelated = unrelated;
  return result;
}

}  // namespace quell
