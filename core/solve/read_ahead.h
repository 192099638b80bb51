#pragma once

#include <array>
#include <functional>
#include <future>

#include "core/base/host_memory.h"
#include "core/base/serial_thread.h"
#include "core/device/backend.h"
#include "core/image/source.h"

namespace quell {

/// A source that reads on another thread what it is told to expect. Use it from one thread.
class ReadAhead final : public Source {
 public:
  /// Reads a region straight into a device's memory.
  using ReadOnDevice = std::function<void(const Region&, std::byte*)>;

  /// With a `device`, that thread also takes the samples there.
  explicit ReadAhead(const Source& source, Backend* device = nullptr,
                     ReadOnDevice read_on_device = {})
      : source_(source), device_(device), read_on_device_(std::move(read_on_device)) {}

  const ImageInfo& info() const override { return source_.info(); }
  void read(const Region& region, std::byte* samples) const override {
    source_.read(region, samples);
  }
  const std::byte* view(const Region& region) const override;
  const std::byte* device_view(const Region& region) const override;

  /// The last two regions are kept.
  void expect(const Region& region);
  /// Until no thread reads.
  void wait() const;

 private:
  struct Slot {
    Region region;
    HostBytes samples;
    std::unique_ptr<DeviceBuffer> on_device;
    Index capacity = 0;
    std::shared_future<void> reading;
  };

  /// Waits for the slot that holds the region in one run, if there is one.
  const Slot* slot_of(const Region& region) const;

  const Source& source_;
  Backend* device_;
  ReadOnDevice read_on_device_;
  std::array<Slot, 2> slots_;
  int latest_ = 0;
  /// Last, so that the reading ends before its buffers go.
  SerialThread reader_;
};

}  // namespace quell
