#include "core/noise_treatment.h"

#include <algorithm>
#include <span>

#include "core/despeckle.h"
#include "core/sample_cast.h"

namespace quell {
namespace {

constexpr Encoding kDoubles{DType::float64};

template <class T, class Change>
void change_usable(std::span<T> values, Change change) {
#pragma omp parallel for if (values.size() >= 32768)
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (is_usable(values[i])) values[i] = static_cast<T>(change(values[i]));
  }
}

/// Null for alpha, and for a channel that is not smoothed.
const ChannelTreatment* solved_treatment(const NoisePlan& plan, Index channel) {
  const bool is_solved = channel < std::ssize(plan.channels) && plan.channels[channel].is_solved;
  return is_solved ? &plan.channels[channel] : nullptr;
}

/// Calls `action(plane, where it begins among the region's samples)`.
template <class Action>
void for_each_plane(const Region& region, Action action) {
  const Shape plane{.y = region.size.y, .x = region.size.x};
  for (Index first = 0; first < region.size.count(); first += plane.count()) {
    action(Region{region.origin + position_of(first, region.size), plane}, first);
  }
}

Region widened(const Region& plane, Index margin, const Shape& sizes) {
  Region wide = plane;
  wide.origin.y = std::max<Index>(plane.origin.y - margin, 0);
  wide.origin.x = std::max<Index>(plane.origin.x - margin, 0);
  wide.size.y = std::min(plane.origin.y + plane.size.y + margin, sizes.y) - wide.origin.y;
  wide.size.x = std::min(plane.origin.x + plane.size.x + margin, sizes.x) - wide.origin.x;
  return wide;
}

}  // namespace

TreatedSource::TreatedSource(const Source& input, const NoisePlan& plan)
    : input_(input), plan_(plan), info_(input.info()) {
  const bool fits_float32 = size_of(info_.dtype) < 4 || info_.dtype == DType::float32;
  info_.dtype = fits_float32 ? DType::float32 : DType::float64;
  info_.scaling = {};
}

void TreatedSource::read(const Region& region, std::byte* samples) const {
  for_each_plane(region, [&](const Region& plane, Index first) {
    const std::vector<double> values =
        treated(plane, solved_treatment(plan_, plane.origin.c) != nullptr);
    convert(reinterpret_cast<const std::byte*>(values.data()), kDoubles,
            samples + first * size_of(info_.dtype), encoding_of(info_), plane.size.count());
  });
}

std::vector<double> TreatedSource::treated(const Region& plane, bool stabilised) const {
  if (plane.origin.c >= std::ssize(plan_.channels)) return read_values<double>(input_, plane);
  const ChannelTreatment& treatment = plan_.channels[plane.origin.c];
  const auto stabilise = [&](std::vector<double> values) {
    change_usable(std::span(values),
                  [&](double value) { return treatment.stabiliser.forward(value); });
    return values;
  };
  const Region wide = widened(plane, treatment.despeckle_sigma ? kSpeckReach : 0, info_.sizes);
  std::vector<double> raw = read_values<double>(input_, wide);
  if (!treatment.despeckle_sigma) return stabilised ? stabilise(std::move(raw)) : raw;

  const std::vector<double> values = stabilise(raw);
  const std::vector<double>& kept = stabilised ? values : raw;
  std::vector<double> result(plane.size.count());
  for (Index y = 0; y < plane.size.y; ++y) {
    const Index row = offset_of(plane.origin - wide.origin + Position{.y = y}, wide.size);
    std::copy_n(&kept[row], plane.size.x, &result[y * plane.size.x]);
  }
  const std::vector<Speck> specks = find_specks(values, wide.size.x, *treatment.despeckle_sigma);
  const std::scoped_lock lock(mutex_);
  for (const Speck& speck : specks) {
    const Position at = wide.origin + position_of(speck.offset, wide.size);
    if (!contains(plane, {at})) continue;
    result[offset_of(at - plane.origin, plane.size)] = kept[speck.replacement];
    specks_.insert(offset_of(at, info_.sizes));
  }
  return result;
}

Index TreatedSource::speck_count() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(specks_);
}

RestoringSink::RestoringSink(Sink& output, const TreatedSource& input, const Position& origin)
    : output_(output),
      input_(input),
      origin_(origin),
      info_{.sizes = output.info().sizes, .dtype = input.info().dtype} {}

void RestoringSink::write(const Region& region, const std::byte* samples) {
  Image stored(region.size, output_.info().dtype);
  std::vector<double> values(region.size.y * region.size.x);
  auto* const bytes = reinterpret_cast<std::byte*>(values.data());
  for_each_plane(region, [&](const Region& plane, Index first) {
    convert(samples + first * size_of(info_.dtype), encoding_of(info_), bytes, kDoubles,
            std::ssize(values));
    const Region in_input{origin_ + plane.origin, plane.size};
    if (const ChannelTreatment* treatment = solved_treatment(input_.plan(), in_input.origin.c)) {
      const Stabiliser& stabiliser = treatment->stabiliser;
      change_usable(std::span(values), [&](double value) { return stabiliser.inverse(value); });
      if (stabiliser.counts_photons()) stabiliser.keep_photons(values, input_.despeckled(in_input));
      if (treatment->nonneg)
        change_usable(std::span(values), [](double value) { return std::max(value, 0.0); });
    }
    losses_ += convert(bytes, kDoubles, stored.data() + first * size_of(stored.info().dtype),
                       encoding_of(output_.info()), std::ssize(values));
  });
  output_.write(region, stored.data());
}

void restore(Image& iterate, const NoisePlan& plan, Index first_channel) {
  for_each_plane(whole(iterate.info().sizes), [&](const Region& plane, Index first) {
    const ChannelTreatment* treatment = solved_treatment(plan, first_channel + plane.origin.c);
    if (treatment == nullptr) return;
    change_usable(iterate.samples<float>().subspan(first, plane.size.count()),
                  [&](double value) { return treatment->stabiliser.inverse(value); });
  });
}

}  // namespace quell
