#include "core/noise/part.h"

#include <algorithm>
#include <exception>

#include "core/base/host_limits.h"
#include "core/image/regions.h"
#include "core/image/sample_cast.h"
#include "core/noise/masked.h"

namespace quell {
namespace {

/// A band's doubles stay in the cache.
constexpr Index kBandVoxels = Index{1} << 14;

template <class T>
std::vector<T> crop(const std::vector<T>& values, const Region& outer, const Region& inner) {
  std::vector<T> result(values.empty() ? 0 : inner.size.count());
  for (Index y = 0; y < inner.size.y && !values.empty(); ++y) {
    std::copy_n(&values[offset_in(outer, inner) + y * outer.size.x], inner.size.x,
                &result[y * inner.size.x]);
  }
  return result;
}

}  // namespace

Rows Rows::cropped(const Region& inner) const {
  return {inner, crop(values, region, inner), crop(gaps, region, inner)};
}

NoisyPart::NoisyPart(const Source& input, const NoisePlan& plan, const Region& region, Index margin,
                     bool reads_input)
    : sizes_(input.info().sizes),
      plan_(plan),
      treatment_(plan.channels[region.origin.c]),
      region_(region),
      margin_(margin) {
  const Index reach = margin + (treatment_.backgrounds.empty() ? 0 : kRunReach);
  const Region wide = widened(region, {.y = reach, .x = reach}, whole(sizes_));
  if (reads_input) input_.emplace(input, wide);
  if (const Source* mask = plan.images.mask; mask != nullptr && reads_input)
    mask_.emplace(*mask, shared_part(*mask, wide));
  if (const Source* map = plan.images.map) map_.emplace(*map, shared_part(*map, wide));
}

void NoisyPart::for_each_band(const std::function<void(const Region&)>& work) const {
  const Shape& size = region_.size;
  const Index height = std::max({kBandVoxels / size.x, 8 * margin_, Index{1}});
  const Index per_plane = divide_up(size.y, height), count = size.t * size.z * per_plane;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) \
    num_threads(default_threads()) if (size.count() > kBandVoxels)
  for (Index i = 0; i < count; ++i) {
    const Index plane = i / per_plane, y = i % per_plane * height;
    try {
      work({region_.origin + Position{.t = plane / size.z, .z = plane % size.z, .y = y},
            {.y = std::min(height, size.y - y), .x = size.x}});
    } catch (...) {
#pragma omp critical(noisy_part)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

Rows NoisyPart::rows(const Region& band, Index margin) const {
  const bool has_runs = std::ranges::any_of(treatment_.backgrounds, &Background::only_in_runs);
  const Index reach = margin + (has_runs ? kRunReach : 0);
  Rows rows{widened(band, {.y = reach, .x = reach}, whole(sizes_))};
  rows.values = input_->values(rows.region);
  if (!plan_.has_gaps(band.origin.c)) return rows;
  rows.gaps.resize(rows.values.size());
  for (const Background& background : treatment_.backgrounds)
    mark_background(rows.values, rows.region.size.x, background, rows.gaps);
  for (const auto& [window, image] :
       {std::pair(&mask_, plan_.images.mask), std::pair(&map_, plan_.images.map)}) {
    if (image == nullptr) continue;
    const std::vector<double> values = (*window)->values(shared_part(*image, rows.region));
    for (std::size_t i = 0; i < values.size(); ++i)
      rows.gaps[i] |= static_cast<int>(values[i] == 0 || !is_usable(values[i]));
  }
  if (std::ranges::find(rows.gaps, 1) == rows.gaps.end()) rows.gaps.clear();
  if (!has_runs) return rows;
  return rows.cropped(widened(band, {.y = margin, .x = margin}, whole(sizes_)));
}

std::vector<double> NoisyPart::factors(const Region& band) const {
  if (map_) {
    std::vector<double> factors = map_->values(shared_part(*plan_.images.map, band));
    for (double& factor : factors) factor = factor_in_map(factor, treatment_.noise.sigma);
    return factors;
  }
  std::vector<double> factors(band.size.count());
  const Factors model = treatment_.noise.factors(sizes_);
  const Position& first = band.origin;
  for (Index y = 0; y < band.size.y; ++y) {
    RowFactors row(model, first.t, first.z, first.y + y);
    for (Index x = 0; x < band.size.x;) {
      for (const Index end = std::min(row.enter(first.x + x) - first.x, band.size.x); x < end; ++x)
        factors[y * band.size.x + x] = row.within_span(first.x + x);
    }
  }
  return factors;
}

void for_each_part(const Region& region, const std::function<void(const Region&)>& take,
                   Index voxels) {
  for (Index c = region.origin.c; c < region.origin.c + region.size.c; ++c) {
    // The frames of several channels do not lie together.
    for (const Region& frames :
         split(channel_of(region, c), region.size.c > 1 ? 1 : region.size.count(), false)) {
      for (const Region& part : bands(frames, voxels)) take(part);
    }
  }
}

}  // namespace quell
