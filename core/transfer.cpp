#include "core/transfer.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/sample_cast.h"
#include "core/stopwatch.h"

namespace quell {
namespace {

/// Bounds the buffers beside the images, and the time between two looks at the stop token.
constexpr Index kSlabVoxels = Index{1} << 24;

Region channel_of(Region region, Index channel) {
  region.origin.c = channel;
  region.size.c = 1;
  return region;
}

/// Where `inner` begins among the voxels of one channel of `outer`.
Index first_voxel(const Region& inner, const Region& outer) {
  const Region channel = channel_of(outer, inner.origin.c);
  return offset_of(inner.origin - channel.origin, channel.size);
}

std::byte* bytes_of(std::vector<double>& values) {
  return reinterpret_cast<std::byte*>(values.data());
}

bool is_solvable(double stored, const Scaling& normalisation) {
  return quell::is_solvable(stored, stored * normalisation.slope + normalisation.intercept);
}

/// Of the usable voxels that touch `at`, within `z_reach` planes.
std::optional<double> neighbours_mean(const std::vector<double>& values, const Shape& sizes,
                                      const Position& at, Index z_reach,
                                      const Scaling& normalisation) {
  double sum = 0;
  int count = 0;
  for (Index z = std::max<Index>(at.z - z_reach, 0); z <= std::min(at.z + z_reach, sizes.z - 1);
       ++z) {
    for (Index y = std::max<Index>(at.y - 1, 0); y <= std::min(at.y + 1, sizes.y - 1); ++y) {
      for (Index x = std::max<Index>(at.x - 1, 0); x <= std::min(at.x + 1, sizes.x - 1); ++x) {
        const double value = values[offset_of({at.t, 0, z, y, x}, sizes)];
        if (!is_solvable(value, normalisation)) continue;
        sum += value;
        ++count;
      }
    }
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

std::vector<Region> split(const Region& region, Index voxels, bool cut_volumes) {
  const Shape& size = region.size;
  const Index planes = std::max<Index>(voxels / (size.y * size.x), 1);
  const Index t_step = std::max<Index>(planes / size.z, 1), z_step = cut_volumes ? planes : size.z;
  std::vector<Region> pieces;
  for (Index t = 0; t < size.t; t += t_step) {
    for (Index z = 0; z < size.z; z += z_step) {
      pieces.push_back(
          {region.origin + Position{.t = t, .z = z},
           {std::min(t_step, size.t - t), size.c, std::min(z_step, size.z - z), size.y, size.x}});
    }
  }
  return pieces;
}

void Transfer::throw_if_stopped() const {
  if (stop_.stop_requested()) throw Cancelled();
}

std::optional<Region> Transfer::in_output(const Region& region) const {
  if (!contains(plan_.region, region)) return std::nullopt;
  return Region{region.origin - plan_.region.origin, region.size};
}

std::vector<double> Transfer::read_stored(const Source& source, const Region& region) {
  const Timed reading(report_.seconds.read);
  const Image stored = quell::load(source, region);
  std::vector<double> values(region.size.count());
  convert(stored.data(), {source.info().dtype}, bytes_of(values), {DType::float64},
          region.size.count());
  return values;
}

void Transfer::load(Solver& solver, const ChannelGroup& group, const Region& part) {
  has_unusable_.assign(group.count, false);
  for (int c = 0; c < group.count; ++c) {
    const Region channel = channel_of(part, group.first + c);
    const Index unusable = load_channel(solver, {*job_.input, c, group.medians[c]}, channel, 0);
    has_unusable_[c] = unusable > 0;
    if (in_output(channel)) report_.non_finite += unusable;
  }
  if (job_.guide == nullptr) return;

  const Input guide{*job_.guide, static_cast<int>(group.count), group.medians.back()};
  const Shape& sizes = job_.guide->info().sizes;
  Region region = channel_of(part, sizes.c == 1 ? 0 : group.first);
  if (sizes.t == 1) {
    region.origin.t = 0;
    region.size.t = 1;
  }
  for (Index t = 0; t < part.size.t; t += region.size.t)
    load_channel(solver, guide, region, t * region.size.count());
}

Index Transfer::load_channel(Solver& solver, const Input& input, const Region& region,
                             Index first) {
  const Encoding encoding = encoding_of(input.source.info());
  HostBytes buffer;
  Index unusable = 0;
  for (const Region& slab : split(region, kSlabVoxels, true)) {
    throw_if_stopped();
    const std::byte* samples = input.source.view(slab);
    if (samples == nullptr) {
      const Timed reading(report_.seconds.read);
      if (!buffer) buffer = allocate_host(slab.size.count() * size_of(encoding.dtype));
      input.source.read(slab, buffer.get());
      samples = buffer.get();
    }
    const Timed moving(report_.seconds.transfer);
    unusable += solver.load(input.number, first + first_voxel(slab, region), slab.size.count(),
                            samples, encoding);
  }
  if (unusable > 0) load_mended(solver, input, region, first);
  return unusable;
}

void Transfer::load_mended(Solver& solver, const Input& input, const Region& region, Index first) {
  const Scaling stored = input.source.info().scaling,
                normalisation = solver.normalisation(input.number, stored);
  const double median = (input.median - stored.intercept) / stored.slope;
  const Index z_reach = plan_.slicewise ? 0 : 1;
  for (const Region& slab : split(region, kSlabVoxels / 4, true)) {
    throw_if_stopped();
    Region around = slab;
    around.origin.z = std::max(slab.origin.z - z_reach, region.origin.z);
    around.size.z =
        std::min(slab.origin.z + slab.size.z + z_reach, region.origin.z + region.size.z) -
        around.origin.z;
    const std::vector<double> values = read_stored(input.source, around);
    const Index lead = first_voxel(slab, around), count = slab.size.count();
    std::vector<double> mended(values.begin() + lead, values.begin() + lead + count);
    for (Index i = 0; i < count; ++i) {
      if (is_solvable(mended[i], normalisation)) continue;
      const Position at = position_of(lead + i, around.size);
      mended[i] = neighbours_mean(values, around.size, at, z_reach, normalisation).value_or(median);
    }
    const Timed moving(report_.seconds.transfer);
    solver.load(input.number, first + first_voxel(slab, region), count, bytes_of(mended),
                {DType::float64, stored});
  }
}

void Transfer::store(Solver& solver, const Region& part, const Region& planes) {
  const Encoding encoding = encoding_of(output_.info());
  const Index voxels = job_.only_slice ? 1 : kSlabVoxels;
  HostBytes buffer;
  for (int c = 0; c < part.size.c; ++c) {
    for (const Region& slab : split(channel_of(planes, part.origin.c + c), voxels, true)) {
      throw_if_stopped();
      const std::optional<Region> target = in_output(slab);
      if (!target || slab.origin.z != job_.only_slice.value_or(slab.origin.z)) continue;
      std::byte* const in_place = output_.writable_view(*target);
      if (in_place == nullptr && !buffer)
        buffer = allocate_host(slab.size.count() * size_of(encoding.dtype));
      std::byte* const samples = in_place != nullptr ? in_place : buffer.get();
      {
        const Timed moving(report_.seconds.transfer);
        report_.clipped +=
            solver.store(c, first_voxel(slab, part), slab.size.count(), samples, encoding);
      }
      if (has_unusable_[c]) put_back(solver, c, slab, samples);
      const Timed writing(report_.seconds.write);
      if (in_place == nullptr) output_.write(*target, samples);
    }
  }
}

void Transfer::put_back(const Solver& solver, int channel, const Region& slab, std::byte* samples) {
  const Scaling stored = job_.input->info().scaling,
                normalisation = solver.normalisation(channel, stored);
  const Encoding encoding = encoding_of(output_.info());
  std::vector<double> values = read_stored(*job_.input, slab);
  for (Index i = 0; i < slab.size.count(); ++i) {
    if (is_solvable(values[i], normalisation)) continue;
    const Losses losses =
        convert(bytes_of(values) + i * Index{sizeof(double)}, {DType::float64, stored},
                samples + i * size_of(encoding.dtype), encoding, 1);
    lost_non_finite_ += losses.clipped + losses.not_a_number;
  }
}

Image Transfer::peek(Solver& solver, const Region& part, const Region& region) {
  if (!contains(part, region))
    throw Error("The region is not inside the part that is being solved.");
  Image image(region.size, DType::float32);
  const Index count = region.size.y * part.size.x, plane_voxels = region.size.y * region.size.x;
  std::vector<float> rows(count);
  for (Index done = 0; done < region.size.count(); done += plane_voxels) {
    Region plane{region.origin + position_of(done, region.size)};
    const Index left = std::exchange(plane.origin.x, part.origin.x) - part.origin.x;
    solver.store(static_cast<int>(plane.origin.c - part.origin.c), first_voxel(plane, part), count,
                 reinterpret_cast<std::byte*>(rows.data()), {});
    for (Index y = 0; y < region.size.y; ++y) {
      std::copy_n(&rows[y * part.size.x + left], region.size.x,
                  &image.samples<float>()[done + y * region.size.x]);
    }
  }
  return image;
}

void Transfer::copy(const Region& region, bool nonneg) {
  const Encoding from = encoding_of(job_.input->info()), to = encoding_of(output_.info());
  const double zero = 0;
  for (Index c = region.origin.c; c < region.origin.c + region.size.c; ++c) {
    for (const Region& slab : split(channel_of(region, c), kSlabVoxels / 4, true)) {
      throw_if_stopped();
      const std::optional<Region> target = in_output(slab);
      if (!target) continue;
      Image stored = quell::load(*job_.input, slab), result(slab.size, to.dtype);
      const std::vector<double> values = read_values<double>(stored, whole(slab.size));
      for (Index i = 0; i < slab.size.count(); ++i) {
        if (!is_usable(values[i])) {
          ++report_.non_finite;
        } else if (nonneg && values[i] < 0) {
          convert(reinterpret_cast<const std::byte*>(&zero), {DType::float64},
                  stored.data() + i * size_of(from.dtype), from, 1);
        }
      }
      const Losses losses = convert(stored.data(), from, result.data(), to, slab.size.count());
      report_.clipped += losses.clipped;
      lost_non_finite_ += losses.not_a_number;
      const Timed writing(report_.seconds.write);
      output_.write(*target, result.data());
    }
  }
}

}  // namespace quell
