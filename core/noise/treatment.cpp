#include "core/noise/treatment.h"

#include <algorithm>
#include <cmath>

#include "core/image/regions.h"
#include "core/image/sample_cast.h"
#include "core/noise/despeckle.h"

namespace quell {

DType treated_type(DType stored) {
  return size_of(stored) < 4 || stored == DType::float32 ? DType::float32 : DType::float64;
}

TreatedSource::TreatedSource(const Source& input, const NoisePlan& plan)
    : input_(input), plan_(plan), info_(input.info()) {
  info_.dtype = treated_type(info_.dtype);
  info_.scaling = {};
  info_.fill_ranges.clear();
}

NoisyPart TreatedSource::part(const Region& region, bool reads_input) const {
  const Index c = region.origin.c;
  const Index margin =
      (plan_.has_gaps(c) ? kFillReach : 0) + (plan_.channels[c].despeckle_sigma ? kSpeckReach : 0);
  return {input_, plan_, region, reads_input ? margin : 0, reads_input};
}

void TreatedSource::read(const Region& region, std::byte* samples) const {
  const auto store = [&](const Region& band, const std::vector<double>& values) {
    std::byte* const place = samples + offset_in(region, band) * size_of(info_.dtype);
    if (info_.dtype == DType::float64) {
      std::ranges::copy(values, reinterpret_cast<double*>(place));
    } else {
      std::ranges::transform(values, reinterpret_cast<float*>(place),
                             [](double value) { return static_cast<float>(value); });
    }
  };
  for_each_part(region, [&](const Region& each) {
    const Index c = each.origin.c;
    if (c >= std::ssize(plan_.channels)) return store(each, read_values<double>(input_, each));
    const bool is_solved = plan_.channels[c].is_solved;
    const NoisyPart noisy = part(each, true);
    noisy.for_each_band([&](const Region& band) {
      Rows rows = despeckled(noisy, band, is_solved && plan_.has_gaps(c) ? kFillReach : 0);
      if (is_solved) {
        even_out(noisy, rows, !plan_.for_filter);
        if (!rows.gaps.empty())
          fill_gaps(rows.values, rows.region.size.x, rows.gaps, plan_.survey[c].median);
      }
      store(band, rows.region == band ? rows.values : rows.cropped(band).values);
    });
  });
}

void TreatedSource::even_out(const NoisyPart& part, Rows& rows, bool by_place) const {
  const Index c = rows.region.origin.c;
  const ChannelTreatment& treatment = plan_.channels[c];
  treatment.stabiliser.forward(rows.values);
  if (!by_place || !plan_.varies_by_place(c)) return;
  const std::vector<double> factors = part.factors(rows.region);
  const double centre = treatment.stabiliser.forward(treatment.noise.centre);
  for (std::size_t i = 0; i < factors.size(); ++i)
    rows.values[i] = without_factor(rows.values[i], centre, factors[i]);
}

void TreatedSource::untreat(const NoisyPart& part, const Region& band,
                            std::span<double> values) const {
  const Index c = band.origin.c;
  const ChannelTreatment& treatment = plan_.channels[c];
  if (!plan_.for_filter && plan_.varies_by_place(c)) {
    const std::vector<double> factors = part.factors(band);
    const double centre = treatment.stabiliser.forward(treatment.noise.centre);
    for (std::size_t i = 0; i < factors.size(); ++i)
      values[i] = with_factor(values[i], centre, factors[i]);
  }
  treatment.stabiliser.inverse(values);
}

Rows TreatedSource::despeckled(const NoisyPart& part, const Region& band, Index margin) const {
  const std::optional<double>& sigma = plan_.channels[band.origin.c].despeckle_sigma;
  if (!sigma) return part.rows(band, margin);
  const Rows raw = part.rows(band, margin + kSpeckReach);
  Rows even = raw, result = raw;
  even_out(part, even, true);
  for (std::size_t i = 0; i < raw.gaps.size(); ++i) {
    if (raw.gaps[i] != 0) even.values[i] = NAN;
  }
  const std::vector<Speck> specks = find_specks(even.values, raw.region.size.x, *sigma);
  const std::scoped_lock lock(mutex_);
  for (const Speck& speck : specks) {
    result.values[speck.offset] = raw.values[speck.replacement];
    const Position at = raw.region.origin + position_of(speck.offset, raw.region.size);
    if (contains(band, {at})) specks_.insert(offset_of(at, info_.sizes));
  }
  return result.cropped(widened(band, {.y = margin, .x = margin}, whole(info_.sizes)));
}

Index TreatedSource::take_specks(const Region& region) const {
  const std::scoped_lock lock(mutex_);
  Index count = 0;
  const Shape planes{.t = region.size.t, .z = region.size.z};
  for (Index plane = 0; plane < planes.count() && !specks_.empty(); ++plane) {
    const Index start = offset_of(region.origin + position_of(plane, planes), info_.sizes);
    const auto first = specks_.lower_bound(start),
               end =
                   specks_.lower_bound(start + (region.size.y - 1) * info_.sizes.x + region.size.x);
    count += std::distance(first, end);
    specks_.erase(first, end);
  }
  return count;
}

}  // namespace quell
