#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "gpu/runtime.h"

namespace quell::gpu {

/// Moves ordinary host memory to and from a GPU in chunks, on several threads. Each has a stream
/// and a pinned buffer, so one thread's copying overlaps the others' transfers and kernels.
class Staging {
 public:
  /// Items that lie in device memory, for work that is queued on `stream`.
  struct Chunk {
    Index first, count;
    std::byte* bytes;
    cudaStream_t stream;
  };
  using Work = std::function<void(const Chunk&)>;

  explicit Staging(const Device& device);

  /// `consume` queues the work that reads a chunk.
  void upload(const std::byte* items, Index count, Index item_bytes, const Work& consume);
  /// `produce` queues the work that fills a chunk.
  void download(std::byte* items, Index count, Index item_bytes, const Work& produce);
  /// Straight to and from memory on the device, which takes no multiprocessor from a solve.
  void copy_up(const std::byte* from, std::byte* to, Index bytes);
  void copy_down(const std::byte* from, std::byte* to, Index bytes);

 private:
  struct Lane {
    std::mutex mutex;
    Stream stream;
    PinnedBytes pinned;
    DeviceBytes on_device;
  };

  /// A free one if there is any, so that the transfers of several threads go side by side.
  Lane& lock_lane(std::size_t preferred);
  void for_each_chunk(Index count, Index item_bytes,
                      const std::function<void(const Chunk&, std::byte* pinned)>& move);

  const Device& device_;
  std::vector<Lane> lanes_;
  std::atomic<unsigned> next_lane_ = 0;
};

}  // namespace quell::gpu
