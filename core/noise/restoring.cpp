#include "core/noise/restoring.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/image/regions.h"
#include "core/noise/voxels.h"

namespace quell {
namespace {

constexpr Encoding kDoubles{DType::float64};
/// Planes are balanced together up to this many voxels, which bounds the sums that are held.
constexpr Index kBalancedVoxels = Index{1} << 21;

/// False for alpha, and for a channel that is not smoothed.
bool is_solved(const NoisePlan& plan, Index channel) {
  return channel < std::ssize(plan.channels) && plan.channels[channel].is_solved;
}

void put_back_gaps(const Rows& input, std::span<double> values) {
  for (std::size_t i = 0; i < input.gaps.size(); ++i)
    values[i] = input.gaps[i] != 0 ? input.values[i] : values[i];
}

Losses store(std::vector<double>& values, const Encoding& encoding, std::byte* samples) {
  // As narrow_result() does.
  if (size_of(encoding.dtype) < Index{sizeof(float)}) {
    for (double& value : values) value = if_usable(value, static_cast<float>(value));
  }
  return convert(reinterpret_cast<const std::byte*>(values.data()), kDoubles, samples, encoding,
                 std::ssize(values));
}

Index plane_number(const Region& region, const Region& band) {
  return (band.origin.t - region.origin.t) * region.size.z + band.origin.z - region.origin.z;
}

}  // namespace

RestoringSink::RestoringSink(Sink& output, const TreatedSource& input, const Position& origin)
    : output_(output),
      input_(input),
      origin_(origin),
      info_{.sizes = output.info().sizes, .dtype = input.info().dtype} {}

void RestoringSink::write(const Region& region, const std::byte* samples) {
  const Region in_input{origin_ + region.origin, region.size};
  restore(in_input,
          [&](const Region&) { return MemoryRegion(samples, encoding_of(info_), in_input); });
}

void RestoringSink::restore(const Region& region, const Solved& solved) {
  for (Index c = region.origin.c; c < region.origin.c + region.size.c; ++c) {
    for (const Region& planes : split(channel_of(region, c), kBalancedVoxels, true))
      restore_planes(planes, solved);
  }
}

/// Smoothing the roots of photon counts can lose some photons. They are given back, so that a plane
/// adds up to as much as before. Returns, for each plane, what is due for each unit of claim.
std::vector<double> RestoringSink::lost_photons(const Region& region, const Solved& solved) const {
  const Shape& size = region.size;
  // By row, so that no cut into bands changes a bit.
  std::vector<RowSums> rows(size.t * size.z * size.y);
  for_each_part(region, [&](const Region& each) {
    const NoisyPart part = input_.part(each, true);
    const MemoryRegion results = solved(each);
    part.for_each_band([&](const Region& band) {
      std::vector<double> values = results.values(band);
      input_.untreat(part, band, values);
      const Rows noisy = input_.despeckled(part, band);
      for (std::size_t i = 0; i < noisy.gaps.size(); ++i)
        values[i] = noisy.gaps[i] != 0 ? NAN : values[i];
      for (Index y = 0; y < band.size.y; ++y) {
        std::array<RowSums, kRowLanes> lanes{};
        for (Index x = 0, i = y * size.x; x < size.x; ++x, ++i) {
          if (!is_usable(values[i])) continue;
          lanes[x % kRowLanes][0] += noisy.values[i] - values[i];
          lanes[x % kRowLanes][1] += input_.plan().photon_claim(region.origin.c, values[i]);
        }
        rows[offset_in(region, band) / size.x + y] = folded(lanes);
      }
    });
  });
  std::vector<double> shares(size.t * size.z);
  for (Index plane = 0; plane < std::ssize(shares); ++plane)
    shares[plane] = share_of_photons(std::span(rows).subspan(plane * size.y, size.y));
  return shares;
}

void RestoringSink::restore_planes(const Region& region, const Solved& solved) {
  const NoisePlan& plan = input_.plan();
  const Index c = region.origin.c;
  const Encoding encoding = encoding_of(output_.info());
  const std::vector<double> shares =
      plan.keeps_photons(c, 1) ? lost_photons(region, solved) : std::vector<double>{};
  for_each_part(region, [&](const Region& each) {
    const MemoryRegion results = solved(each);
    Image stored(each.size, encoding.dtype);
    if (is_solved(plan, c)) {
      const ChannelTreatment& treatment = plan.channels[c];
      const NoisyPart part = input_.part(each, plan.has_gaps(c));
      std::mutex mutex;
      part.for_each_band([&](const Region& band) {
        std::vector<double> values = results.values(band);
        input_.untreat(part, band, values);
        if (!shares.empty() || treatment.nonneg) {
          const double share = shares.empty() ? 0 : shares[plane_number(region, band)];
          const double floor = treatment.nonneg ? 0 : -kFillValue;
          for (double& value : values) {
            const double whole = value + share * plan.photon_claim(c, value);
            value = if_usable(value, std::max(whole, floor));
          }
        }
        if (plan.has_gaps(c)) put_back_gaps(part.rows(band, 0), values);
        const Losses losses = store(
            values, encoding, stored.data() + offset_in(each, band) * size_of(encoding.dtype));
        const std::scoped_lock lock(mutex);
        tally_.losses += losses;
      });
    } else {
      std::vector<double> values = results.values(each);
      tally_.losses += store(values, encoding, stored.data());
    }
    tally_.specks += input_.take_specks(each);
    output_.write({each.origin - origin_, each.size}, stored.data());
  });
}

void restore(Image& iterate, const TreatedSource& input, const Position& origin) {
  const Region region{origin, iterate.info().sizes};
  const MemoryRegion results(iterate.data(), {}, region);
  for_each_part(region, [&](const Region& each) {
    if (!is_solved(input.plan(), each.origin.c)) return;
    const bool has_gaps = input.plan().has_gaps(each.origin.c);
    const NoisyPart part = input.part(each, has_gaps);
    part.for_each_band([&](const Region& band) {
      std::vector<double> values = results.values(band);
      input.untreat(part, band, values);
      if (has_gaps) put_back_gaps(part.rows(band, 0), values);
      store(values, {}, iterate.data() + offset_in(region, band) * Index{sizeof(float)});
    });
  });
}

}  // namespace quell
