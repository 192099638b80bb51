#include "core/solve/transfer.h"

#include <algorithm>
#include <cstring>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/image/regions.h"
#include "core/image/sample_cast.h"

namespace quell {
namespace {

/// Bound the buffers beside the images, and the time between two looks at the stop token.
constexpr Index kSlabBytes = Index{64} << 20, kDoublesAtOnce = Index{1} << 19;

/// A named input's part for the first channel of `region`, or for each of its frames.
Region part_for(const Source& named, const Region& region) {
  const Shape& sizes = named.info().sizes;
  Region part = channel_of(region, sizes.c == 1 ? 0 : region.origin.c);
  if (sizes.t == 1) {
    part.origin.t = 0;
    part.size.t = 1;
  }
  return part;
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

Counts& Counts::operator+=(const Counts& other) {
  non_finite += other.non_finite;
  lost += other.lost;
  clipped += other.clipped;
  despeckled += other.despeckled;
  return *this;
}

Transfer::Transfer(const Plan& plan, Sink& output, Backend& backend, std::stop_token stop,
                   const TransferOptions& options)
    : plan_(plan),
      stop_(std::move(stop)),
      write_queue_bytes_(options.write_queue_bytes),
      backend_(backend),
      device_(options.buffers_on_device ? &backend : nullptr),
      result_(output),
      input_(plan.noise.changes_nothing() ? *plan.job.input
                                          : treated_.emplace(*plan.job.input, plan.noise),
             device_,
             options.noise_on_device && device_ != nullptr
                 ? [this](const Region& region,
                          std::byte* floats) { reading_noise_->read(region, floats); }
                 : ReadAhead::ReadOnDevice()),
      output_(treated_ ? restoring_.emplace(output, *treated_, plan.region.origin) : output),
      write_queue_(options.write_queue_bytes) {
  for (const NormalisedInput& input : plan.groups.front().problem.inputs)
    named_inputs_.try_emplace(input.name, *plan.solver_input(input.name), device_);
  if (!options.noise_on_device) return;
  reading_noise_.emplace(plan, backend);
  writing_noise_.emplace(plan, backend);
}

void Transfer::throw_if_stopped() const {
  if (stop_.stop_requested()) throw Cancelled();
}

void Transfer::then(std::function<void(const Counts&)> take) {
  write_queue_.then([this, take = std::move(take), counts = std::exchange(counts_, {})]() mutable {
    if (restoring_) {
      RestoringSink::Tally restored = restoring_->take_tally();
      restored.losses += std::exchange(device_losses_, {});
      counts += {.lost = restored.losses.not_a_number,
                 .clipped = restored.losses.clipped,
                 .despeckled = restored.specks};
    }
    take(counts);
  });
}

std::vector<double> Transfer::read_stored(const Source& source, const Region& region) {
  const Timed reading(seconds_.read);
  const Image stored = quell::load(source, region);
  std::vector<double> values(region.size.count());
  convert(stored.data(), {source.info().dtype}, bytes_of(values), {DType::float64},
          region.size.count());
  return values;
}

void Transfer::expect(const Region& wanted) {
  input_.expect(wanted);
  for (auto& [name, input] : named_inputs_) input.expect(part_for(input, wanted));
}

void Transfer::load(Solver& solver, const ChannelGroup& group, const Region& held,
                    const Region& wanted) {
  const AxisMap& axes = plan_.axes;
  const Problem& problem = group.problem;
  const Index first = axes.first_voxel(held, wanted);
  for (int c = 0; c < problem.channels(); ++c)
    load_channel(solver, {input_, c, group.medians[c]}, axes.channel_in(wanted, c), first);
  for (int field = problem.channels(); const NormalisedInput& named : problem.inputs) {
    const Input input{named_inputs_.at(named.name), field++, named.centre};
    const Region channel = axes.channel_in(wanted, input.number - problem.field_of(named.name));
    const Region region = part_for(input.source, channel);
    for (Index t = 0; t < channel.size.t; t += region.size.t)
      load_channel(solver, input, region, first + t * region.size.count());
  }
}

const std::byte* Transfer::view_of(const Source& source, const Region& slab) {
  if (const std::byte* samples = source.device_view(slab)) return samples;
  if (const std::byte* samples = source.view(slab)) return samples;
  if (&source != &input_ || !reading_noise_) return nullptr;
  if (device_ != nullptr) input_.wait();
  return reading_noise_->view(slab);
}

void Transfer::load_channel(Solver& solver, const Input& input, const Region& region, Index first) {
  const Encoding encoding = encoding_of(input.source.info());
  HostBytes buffer;
  for (const Region& slab : bands(region, kSlabBytes / size_of(encoding.dtype))) {
    throw_if_stopped();
    const std::byte* samples = nullptr;
    {
      const Timed reading(seconds_.read);
      samples = view_of(input.source, slab);
      if (samples == nullptr) {
        if (!buffer) buffer = allocate_host(slab.size.count() * size_of(encoding.dtype));
        input.source.read(slab, buffer.get());
        samples = buffer.get();
      }
    }
    const Index at = first + offset_in(region, slab);
    const Stopwatch watch;
    const Index unusable = solver.load(input.number, at, slab.size.count(), samples, encoding);
    seconds_.transfer += watch.seconds();
    if (unusable > 0) load_mended(solver, input, slab, at);
  }
}

void Transfer::load_mended(Solver& solver, const Input& input, const Region& region, Index first) {
  const Scaling stored = input.source.info().scaling,
                normalisation = solver.normalisation(input.number, stored);
  const double median = (input.median - stored.intercept) / stored.slope;
  const Index z_reach = plan_.axes.along_z() ? 1 : 0;
  for (const Region& band : bands(region, kDoublesAtOnce)) {
    throw_if_stopped();
    std::vector<double> mended = read_stored(input.source, band);
    const auto is_usable = [&](double value) { return is_solvable(value, normalisation); };
    if (std::ranges::all_of(mended, is_usable)) continue;
    if (&input.source == &input_) flawed_.push_back(band);

    Region bounds = channel_of(plan_.region, band.origin.c);
    bounds.origin.t = band.origin.t;
    bounds.size.t = band.size.t;
    const Region around = widened(band, {.z = z_reach, .y = 1}, bounds);
    const std::vector<double> values = read_stored(input.source, around);
    for (Index i = 0; i < std::ssize(mended); ++i) {
      if (is_usable(mended[i])) continue;
      const Position at = band.origin - around.origin + position_of(i, band.size);
      mended[i] = neighbours_mean(values, around.size, at, z_reach, normalisation).value_or(median);
    }
    const Timed moving(seconds_.transfer);
    solver.load(input.number, first + offset_in(region, band), std::ssize(mended), bytes_of(mended),
                {DType::float64, stored});
  }
}

Index Transfer::slab_voxels(Index channel) const {
  const Index plane = plan_.region.size.y * plan_.region.size.x;
  if (plan_.job.only_slice) return plane;
  const Index bytes =
      write_queue_bytes_ > 0 ? std::min(write_queue_bytes_ / 4, kSlabBytes) : kSlabBytes;
  return std::max(bytes / size_of(output_.info().dtype),
                  plan_.noise.keeps_photons(channel, 1) ? plane : 1);
}

void Transfer::store(Solver& solver, const Region& held, const Region& wanted) {
  for (Index c = 0; c < plan_.axes.channels_in(wanted); ++c) {
    const Region channel = plan_.axes.channel_in(wanted, c);
    store_to(output_, plan_.region, solver, held, channel, slab_voxels(channel.origin.c));
  }
}

void Transfer::store_draft(Solver& solver, const Region& held, const Region& wanted, Sink& draft,
                           const Region& frame) {
  for (Index c = 0; c < plan_.axes.channels_in(wanted); ++c)
    store_to(draft, frame, solver, held, plan_.axes.channel_in(wanted, c),
             write_queue_bytes_ / 4 / size_of(draft_dtype()));
}

void Transfer::restore_draft(const Source& draft, const Region& frame, const Region& plane) {
  throw_if_stopped();
  if (!restoring_ || !contains(plan_.region, plane)) return;
  const Timed writing(seconds_.write);
  std::optional<Image> held;
  restoring_->restore(plane, [&](const Region& part) {
    held.emplace(quell::load(draft, {part.origin - frame.origin, part.size}));
    return MemoryRegion(held->data(), encoding_of(draft.info()), part);
  });
}

void Transfer::store_to(Sink& sink, const Region& covered, Solver& solver, const Region& held,
                        const Region& wanted, Index slab_voxels) {
  if (!contains(plan_.region, wanted)) return;
  const Encoding encoding = encoding_of(sink.info());
  const int channel = plan_.axes.channel_number(held, wanted);
  for (const Region& slab : bands(wanted, slab_voxels)) {
    throw_if_stopped();
    if (slab.origin.z != plan_.job.only_slice.value_or(slab.origin.z)) continue;
    const bool is_flawed =
        std::ranges::any_of(flawed_, [&](const Region& each) { return overlap(each, slab); });
    const Region target{slab.origin - covered.origin, slab.size};
    double filling = 0;
    const auto fill = [&](std::byte* samples) {
      const Timed all(filling);
      for (const Region& run :
           split(slab, slab.size.y == held.size.y ? slab.size.count() : 1, true)) {
        const Timed moving(seconds_.transfer);
        counts_.clipped +=
            solver.store(channel, plan_.axes.first_voxel(held, run), run.size.count(),
                         samples + offset_in(slab, run) * size_of(encoding.dtype), encoding);
      }
      if (is_flawed) put_back(solver, channel, slab, encoding, samples);
    };
    // A view may lie on the GPU, where the host cannot put anything back.
    if (std::byte* const in_place = is_flawed ? nullptr : sink.writable_view(target)) {
      fill(in_place);
      continue;
    }
    const Stopwatch watch;
    if (writing_noise_ && &sink == &output_ && !is_flawed) {
      write_queue_.send_on(backend_, slab.size.count() * size_of(encoding.dtype), fill,
                           [this, slab](std::byte* floats) {
                             device_losses_ += writing_noise_->write(slab, floats, result_);
                           });
    } else if (device_ != nullptr && !is_flawed) {
      write_queue_.send_from(*device_, sink, target, fill);
    } else {
      write_queue_.send(sink, target, fill);
    }
    seconds_.write += watch.seconds() - filling;
  }
}

void Transfer::put_back(const Solver& solver, int channel, const Region& slab,
                        const Encoding& encoding, std::byte* samples) {
  const Scaling stored = input_.info().scaling,
                normalisation = solver.normalisation(channel, stored);
  for (const Region& band : bands(slab, kDoublesAtOnce)) {
    std::vector<double> values = read_stored(input_, band);
    for (Index i = 0; i < std::ssize(values); ++i) {
      if (is_solvable(values[i], normalisation)) continue;
      const Losses losses =
          convert(bytes_of(values) + i * Index{sizeof(double)}, {DType::float64, stored},
                  samples + (offset_in(slab, band) + i) * size_of(encoding.dtype), encoding, 1);
      counts_ += {.non_finite = 1, .lost = losses.clipped + losses.not_a_number};
    }
  }
}

Image Transfer::peek(Solver& solver, const Region& held, const Region& region) const {
  if (!contains(held, region))
    throw Error("The region is not inside the part that is being solved.");
  Image image(region.size, DType::float32);
  const Index count = region.size.y * held.size.x, plane_voxels = region.size.y * region.size.x;
  std::vector<float> rows(count);
  for (Index done = 0; done < region.size.count(); done += plane_voxels) {
    Region plane{region.origin + position_of(done, region.size)};
    const Index left = std::exchange(plane.origin.x, held.origin.x) - held.origin.x;
    solver.store(plan_.axes.channel_number(held, plane), plan_.axes.first_voxel(held, plane), count,
                 reinterpret_cast<std::byte*>(rows.data()), {});
    for (Index y = 0; y < region.size.y; ++y) {
      std::copy_n(&rows[y * held.size.x + left], region.size.x,
                  &image.samples<float>()[done + y * region.size.x]);
    }
  }
  if (treated_) restore(image, *treated_, region.origin);
  return image;
}

void Transfer::copy(const Region& region, bool nonneg) {
  const Encoding from = encoding_of(input_.info()), to = encoding_of(output_.info());
  const double zero = 0;
  for (Index c = region.origin.c; c < region.origin.c + region.size.c; ++c) {
    for (const Region& band : bands(channel_of(region, c), kDoublesAtOnce)) {
      throw_if_stopped();
      if (!contains(plan_.region, band)) continue;
      Image stored = quell::load(input_, band);
      const std::vector<double> values = read_values<double>(stored, whole(band.size));
      for (Index i = 0; i < band.size.count(); ++i) {
        if (!is_usable(values[i])) {
          ++counts_.non_finite;
        } else if (nonneg && values[i] < 0) {
          convert(reinterpret_cast<const std::byte*>(&zero), {DType::float64},
                  stored.data() + i * size_of(from.dtype), from, 1);
        }
      }
      const Timed writing(seconds_.write);
      write_queue_.send(
          output_, {band.origin - plan_.region.origin, band.size}, [&](std::byte* samples) {
            const Losses losses = convert(stored.data(), from, samples, to, band.size.count());
            counts_ += {.lost = losses.not_a_number, .clipped = losses.clipped};
          });
    }
  }
}

}  // namespace quell
