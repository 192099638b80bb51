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

template <class T>
void restore(std::span<T> values, const NoisePlan& plan, Index channel) {
  if (channel >= std::ssize(plan.channels) || !plan.channels[channel].is_solved) return;
  const ChannelTreatment& treatment = plan.channels[channel];
  change_usable(values, [&](double value) {
    const double restored = treatment.stabiliser.inverse(value);
    return treatment.nonneg ? std::max(restored, 0.0) : restored;
  });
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
    const std::vector<double> values = treated(plane);
    convert(reinterpret_cast<const std::byte*>(values.data()), kDoubles,
            samples + first * size_of(info_.dtype), encoding_of(info_), plane.size.count());
  });
}

std::vector<double> TreatedSource::treated(const Region& plane) const {
  if (plane.origin.c >= std::ssize(plan_.channels)) return read_values<double>(input_, plane);
  const ChannelTreatment& treatment = plan_.channels[plane.origin.c];
  const Region wide = widened(plane, treatment.despeckle_sigma ? kSpeckReach : 0, info_.sizes);
  std::vector<double> values = read_values<double>(input_, wide);
  const std::vector<double> raw = treatment.is_solved ? std::vector<double>() : values;
  change_usable(std::span(values),
                [&](double value) { return treatment.stabiliser.forward(value); });
  if (!treatment.despeckle_sigma) return treatment.is_solved ? values : raw;

  const std::vector<double>& kept = treatment.is_solved ? values : raw;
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

RestoringSink::RestoringSink(Sink& output, DType solved_type, const NoisePlan& plan,
                             Index first_channel)
    : output_(output),
      plan_(plan),
      first_channel_(first_channel),
      info_{.sizes = output.info().sizes, .dtype = solved_type} {}

void RestoringSink::write(const Region& region, const std::byte* samples) {
  Image stored(region.size, output_.info().dtype);
  std::vector<double> values(region.size.y * region.size.x);
  auto* const bytes = reinterpret_cast<std::byte*>(values.data());
  for_each_plane(region, [&](const Region& plane, Index first) {
    convert(samples + first * size_of(info_.dtype), encoding_of(info_), bytes, kDoubles,
            std::ssize(values));
    restore(std::span(values), plan_, first_channel_ + plane.origin.c);
    losses_ += convert(bytes, kDoubles, stored.data() + first * size_of(stored.info().dtype),
                       encoding_of(output_.info()), std::ssize(values));
  });
  output_.write(region, stored.data());
}

void restore(Image& iterate, const NoisePlan& plan, Index first_channel) {
  for_each_plane(whole(iterate.info().sizes), [&](const Region& plane, Index first) {
    restore(iterate.samples<float>().subspan(first, plane.size.count()), plan,
            first_channel + plane.origin.c);
  });
}

}  // namespace quell
