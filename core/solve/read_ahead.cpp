#include "core/solve/read_ahead.h"

#include <utility>

#include "core/image/regions.h"

namespace quell {

const ReadAhead::Slot* ReadAhead::slot_of(const Region& region) const {
  for (const Slot* slot : {&slots_[1 - latest_], &slots_[latest_]}) {
    if (!slot->reading.valid() || !contains(slot->region, region) ||
        !is_contiguous(slot->region, region))
      continue;
    slot->reading.get();
    return slot;
  }
  return nullptr;
}

const std::byte* ReadAhead::view(const Region& region) const {
  if (const std::byte* own = source_.view(region)) return own;
  const Slot* slot = slot_of(region);
  if (slot == nullptr || !slot->samples) return nullptr;
  return slot->samples.get() + offset_in(slot->region, region) * size_of(info().dtype);
}

const std::byte* ReadAhead::device_view(const Region& region) const {
  const Slot* slot = device_ != nullptr ? slot_of(region) : nullptr;
  if (slot == nullptr) return source_.device_view(region);
  return slot->on_device->bytes() + offset_in(slot->region, region) * size_of(info().dtype);
}

void ReadAhead::wait() const {
  for (const Slot& slot : slots_) {
    if (slot.reading.valid()) slot.reading.wait();
  }
}

void ReadAhead::expect(const Region& region) {
  const std::byte* const own = source_.view(region);
  if (source_.device_view(region) != nullptr || (own != nullptr && device_ == nullptr)) return;
  latest_ = 1 - latest_;
  Slot& slot = slots_[latest_];
  if (slot.reading.valid()) std::exchange(slot.reading, {}).wait();
  const Index bytes = region.size.count() * size_of(info().dtype);
  if (bytes > slot.capacity) {
    slot.samples.reset();
    slot.on_device.reset();
    if (device_ != nullptr) slot.on_device = device_->make_buffer(bytes);
    slot.capacity = bytes;
  }
  if (own == nullptr && !slot.samples && !read_on_device_)
    slot.samples = allocate_host(slot.capacity);
  slot.region = region;
  slot.reading = reader_.post([this, &slot, own, bytes] {
    if (read_on_device_) return read_on_device_(slot.region, slot.on_device->bytes());
    if (own == nullptr) source_.read(slot.region, slot.samples.get());
    if (slot.on_device) slot.on_device->upload(own != nullptr ? own : slot.samples.get(), bytes);
  });
}

}  // namespace quell
