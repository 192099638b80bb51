#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/host_memory.h"
#include "core/device/backend.h"
#include "core/image/source.h"

namespace quell {

/// Writes samples, and runs what must follow them, in order. After a failure it does nothing more,
/// and every call throws that failure.
class WriteQueue {
 public:
  /// With a capacity in bytes it works on another thread; with 0, before each call returns.
  explicit WriteQueue(Index capacity);
  WriteQueue(const WriteQueue&) = delete;
  WriteQueue& operator=(const WriteQueue&) = delete;
  /// Finishes what was sent, so that an interrupted run keeps it.
  ~WriteQueue();

  /// `fill` gives the samples at once. The sink must outlive the next drain().
  void send(Sink& sink, const Region& region, const std::function<void(std::byte*)>& fill);
  /// The same for a `fill` that is given memory on the device. The queue's thread fetches it.
  void send_from(Backend& device, Sink& sink, const Region& region,
                 const std::function<void(std::byte*)>& fill);
  /// The same for samples that stay on the device, where the queue's thread gives them to `take`.
  void send_on(Backend& device, Index bytes, const std::function<void(std::byte*)>& fill,
               std::function<void(std::byte*)> take);
  void then(std::function<void()> action) { post({std::move(action)}); }
  void drain();

 private:
  /// Each side is allocated when it is first used.
  struct Buffer {
    Index size = 0;
    HostBytes on_host;
    std::unique_ptr<DeviceBuffer> on_device;

    std::byte* in_host_memory();
    DeviceBuffer& in_memory_of(Backend& device);
  };
  struct Task {
    std::function<void()> action;
    Buffer buffer;
  };

  Buffer take_buffer(Index size);
  void post(Task task);
  void work();

  Index capacity_, allocated_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Buffer> spare_;
  /// The first stays here while it runs.
  std::deque<Task> tasks_;
  std::exception_ptr failure_;
  bool is_closing_ = false;
  std::jthread thread_;
};

}  // namespace quell
