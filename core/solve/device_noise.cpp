#include "core/solve/device_noise.h"

#include <algorithm>
#include <utility>

#include "core/image/regions.h"
#include "core/noise/masked.h"
#include "core/noise/treatment.h"

namespace quell {
namespace {

/// The host is done with fewer voxels before the buffers would be made.
constexpr Index kFewVoxels = Index{1} << 20;
/// A transfer hands over no more at once, unless a plane's photons are given back.
constexpr Index kPartVoxels = Index{1} << 24;
/// One warp takes a whole row, which leaves the GPU idle if they are few or short.
constexpr Index kShortestRow = 16, kLongestRow = Index{1} << 16;

/// Calls `visit` with each of the model's spans.
template <class Visit>
void for_each_table(VoxelModel& model, Visit visit) {
  Transform& transform = model.transform;
  visit(transform.correction.values);
  for (Hinges* hinges : {&transform.stretch, &transform.shrink, &transform.corrected}) {
    visit(hinges->at);
    visit(hinges->changes);
  }
  visit(model.factors.by_place);
  visit(model.factors.frames);
  visit(model.factors.by_frame);
  visit(model.backgrounds);
}

}  // namespace

bool DeviceNoise::serves(const Plan& plan, const Backend& backend) {
  const Shape& size = plan.region.size;
  return backend.has_noise_kernels() && !plan.noise.changes_nothing() &&
         !plan.noise.settings.despeckle && size.count() >= kFewVoxels && size.x >= kShortestRow &&
         size.x <= kLongestRow && treated_type(plan.job.input->info().dtype) == DType::float32;
}

Index DeviceNoise::memory_needed(const Plan& plan) {
  const Shape& size = plan.region.size;
  const bool takes_planes = plan.noise.keeps_photons(0, plan.job.input->info().sizes.c);
  const Index voxels =
      std::min(std::max(kPartVoxels, takes_planes ? size.y * size.x : 0), size.count());
  Index read = 1;
  for (const Source* image : {plan.job.input, plan.noise.images.mask, plan.noise.images.map})
    read += image != nullptr ? size_of(image->info().dtype) : 0;
  // Floats on their way in and out, and a result of the widest type.
  return voxels * (2 * read + 2 * Index{sizeof(float)} + Index{sizeof(double)});
}

DeviceNoise::DeviceNoise(const Plan& plan, Backend& device)
    : plan_(plan), device_(device), kernels_(device.make_noise_kernels()) {}

DeviceBuffer& DeviceNoise::Scratch::of(Index bytes, Backend& device) {
  if (!buffer_ || bytes > capacity_) {
    buffer_.reset();
    buffer_ = device.make_buffer(bytes);
    capacity_ = bytes;
  }
  return *buffer_;
}

std::byte* DeviceNoise::on_host(Index bytes) {
  if (!host_ || bytes > host_capacity_) {
    host_.reset();
    host_ = allocate_host(bytes);
    host_capacity_ = bytes;
  }
  return host_.get();
}

const VoxelModel& DeviceNoise::model_of(Index channel) {
  if (const auto found = channels_.find(channel); found != channels_.end())
    return found->second.model;
  const NoisePlan& noise = plan_.noise;
  const ChannelTreatment& treatment = noise.channels[channel];
  Channel made{{.transform = treatment.stabiliser.transform(),
                .factors = treatment.noise.factors(plan_.job.input->info().sizes),
                .backgrounds = treatment.backgrounds,
                .by_place = !noise.for_filter && noise.varies_by_place(channel),
                .centre = treatment.stabiliser.forward(treatment.noise.centre),
                .sigma = treatment.noise.sigma,
                .far = noise.survey[channel].median,
                .most_claim = noise.most_photon_claim(),
                .nonneg = treatment.nonneg}};
  std::vector<std::byte> packed;
  for_each_table(made.model,
                 [&](auto table) { std::ranges::copy(as_bytes(table), back_inserter(packed)); });
  DeviceBuffer& buffer = made.tables.of(std::ssize(packed), device_);
  buffer.upload(packed.data(), std::ssize(packed));
  for_each_table(made.model, [at = buffer.bytes()]<class T>(std::span<T>& table) mutable {
    table = {reinterpret_cast<T*>(std::exchange(at, at + table.size_bytes())), table.size()};
  });
  return channels_.emplace(channel, std::move(made)).first->second.model;
}

StoredVoxels DeviceNoise::fetch(const Source& image, const Region& region, Scratch& scratch) {
  StoredVoxels voxels{image.device_view(region), encoding_of(image.info()), region.size.count()};
  if (voxels.samples != nullptr) return voxels;
  const Index bytes = voxels.count * size_of(voxels.encoding.dtype);
  const std::byte* samples = image.view(region);
  if (samples == nullptr) {
    image.read(region, on_host(bytes));
    samples = host_.get();
  }
  DeviceBuffer& buffer = scratch.of(bytes, device_);
  buffer.upload(samples, bytes);
  voxels.samples = buffer.bytes();
  return voxels;
}

NoiseCall DeviceNoise::call_for(const Region& part, Index margin, bool reads_input,
                                std::byte* floats) {
  const Source& input = *plan_.job.input;
  const bool has_gaps = plan_.noise.has_gaps(part.origin.c);
  const Index reach = has_gaps ? margin + kRunReach : 0;
  NoiseCall call{.model = model_of(part.origin.c),
                 .part = part,
                 .wide = widened(part, {.y = reach, .x = reach}, whole(input.info().sizes)),
                 .even = reinterpret_cast<float*>(floats)};
  if (reads_input || has_gaps) call.input = fetch(input, call.wide, input_);
  if (const Source* mask = plan_.noise.images.mask)
    call.mask = fetch(*mask, shared_part(*mask, call.wide), mask_);
  if (const Source* map = plan_.noise.images.map)
    call.map = fetch(*map, shared_part(*map, call.wide), map_);
  if (has_gaps)
    call.gaps = reinterpret_cast<std::uint8_t*>(gaps_.of(call.wide.size.count(), device_).bytes());
  return call;
}

void DeviceNoise::read(const Region& region, std::byte* floats) {
  for_each_part(
      region,
      [&](const Region& part) {
        kernels_->even_out(call_for(part, kFillReach, true,
                                    floats + offset_in(region, part) * Index{sizeof(float)}));
      },
      kPartVoxels);
}

const std::byte* DeviceNoise::view(const Region& region) {
  std::byte* const floats = output_.of(region.size.count() * Index{sizeof(float)}, device_).bytes();
  read(region, floats);
  return floats;
}

Losses DeviceNoise::write(const Region& part, std::byte* floats, Sink& output) {
  const bool keeps_photons = plan_.noise.keeps_photons(part.origin.c, 1);
  NoiseCall call = call_for(part, 0, keeps_photons, floats);
  if (keeps_photons) {
    const Index rows = call.planes() * part.size.y;
    call.row_sums = reinterpret_cast<RowSums*>(
        sums_.of((rows + call.planes()) * Index{sizeof(RowSums)}, device_).bytes());
    call.shares = reinterpret_cast<double*>(call.row_sums + rows);
  }
  call.encoding = encoding_of(output.info());
  const Index bytes = part.size.count() * size_of(call.encoding.dtype);
  DeviceBuffer& result = output_.of(bytes, device_);
  call.result = result.bytes();
  const Losses losses = kernels_->restore(call);

  const Region target{part.origin - plan_.region.origin, part.size};
  std::byte* const in_place = output.writable_view(target);
  result.download(in_place != nullptr ? in_place : on_host(bytes), bytes);
  if (in_place == nullptr) output.write(target, host_.get());
  return losses;
}

}  // namespace quell
