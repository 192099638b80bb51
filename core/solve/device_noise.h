#pragma once

#include <map>

#include "core/base/host_memory.h"
#include "core/device/backend.h"
#include "core/noise/voxels.h"
#include "core/solve/plan.h"

namespace quell {

/// Follows a plan's noise model on a GPU, so that samples cross to it and back in their stored
/// types, and the host only reads and writes them. Use it from one thread at a time.
class DeviceNoise {
 public:
  /// Whether it can, and has enough work to be worth starting.
  static bool serves(const Plan& plan, const Backend& backend);
  /// The device's memory for two of them, one that reads and one that writes.
  static Index memory_needed(const Plan& plan);

  DeviceNoise(const Plan& plan, Backend& device);

  /// As TreatedSource::read(), into the device's memory.
  void read(const Region& region, std::byte* floats);
  /// The same into memory of its own, which holds them until the next call.
  const std::byte* view(const Region& region);
  /// As RestoringSink::write(), from the device's memory. `part` is of one channel, and in the
  /// input's coordinates.
  Losses write(const Region& part, std::byte* floats, Sink& output);

 private:
  /// Grows as it must.
  class Scratch {
   public:
    DeviceBuffer& of(Index bytes, Backend& device);

   private:
    std::unique_ptr<DeviceBuffer> buffer_;
    Index capacity_ = 0;
  };
  struct Channel {
    VoxelModel model;
    Scratch tables;
  };

  const VoxelModel& model_of(Index channel);
  NoiseCall call_for(const Region& part, Index margin, bool reads_input, std::byte* floats);
  StoredVoxels fetch(const Source& image, const Region& region, Scratch& scratch);
  std::byte* on_host(Index bytes);

  const Plan& plan_;
  Backend& device_;
  std::unique_ptr<NoiseKernels> kernels_;
  std::map<Index, Channel> channels_;
  Scratch input_, mask_, map_, gaps_, sums_, output_;
  HostBytes host_;
  Index host_capacity_ = 0;
};

}  // namespace quell
