#include "gpu/staging.h"

#include <omp.h>

#include <algorithm>
#include <cstring>

#include "core/base/host_limits.h"

namespace quell::gpu {
namespace {

constexpr Index kSmallestChunk = Index{512} << 10, kLargestChunk = Index{2} << 20;
/// Enough to fill PCIe 5 at the rate that one core copies.
constexpr int kMostLanes = 12;

}  // namespace

Staging::Staging(const Device& device)
    : device_(device), lanes_(std::clamp(default_threads(), 2, kMostLanes)) {}

Staging::Lane& Staging::lock_lane(std::size_t preferred) {
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    Lane& lane = lanes_[(preferred + i) % lanes_.size()];
    if (lane.mutex.try_lock()) return lane;
  }
  Lane& lane = lanes_[next_lane_++ % lanes_.size()];
  lane.mutex.lock();
  return lane;
}

void Staging::for_each_chunk(Index count, Index item_bytes,
                             const std::function<void(const Chunk&, std::byte*)>& move) {
  const auto lanes = static_cast<int>(lanes_.size());
  const Index length = std::clamp(divide_up<Index>(count, lanes), kSmallestChunk / item_bytes,
                                  kLargestChunk / item_bytes);
  const Index chunks = divide_up(count, length);
  std::exception_ptr failure;
  const bool is_parallel = chunks > 1 && default_threads() > 1;
#pragma omp parallel for schedule(static, 1) num_threads(lanes) if (is_parallel)
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    try {
      device_.select();
      Lane& lane = lock_lane(omp_get_thread_num());
      const std::scoped_lock lock(std::adopt_lock, lane.mutex);
      if (!lane.on_device) {
        lane.stream = make_stream();
        lane.pinned = allocate_pinned(kLargestChunk);
        lane.on_device = device_.allocate(kLargestChunk, lane.stream.get());
      }
      move({chunk * length, std::min(length, count - chunk * length), lane.on_device.get(),
            lane.stream.get()},
           lane.pinned.get());
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Staging::upload(const std::byte* items, Index count, Index item_bytes, const Work& consume) {
  for_each_chunk(count, item_bytes, [&](const Chunk& chunk, std::byte* pinned) {
    std::memcpy(pinned, items + chunk.first * item_bytes, chunk.count * item_bytes);
    check(cudaMemcpyAsync(chunk.bytes, pinned, chunk.count * item_bytes, cudaMemcpyHostToDevice,
                          chunk.stream));
    consume(chunk);
    check(cudaStreamSynchronize(chunk.stream));
  });
}

void Staging::download(std::byte* items, Index count, Index item_bytes, const Work& produce) {
  for_each_chunk(count, item_bytes, [&](const Chunk& chunk, std::byte* pinned) {
    produce(chunk);
    check(cudaMemcpyAsync(pinned, chunk.bytes, chunk.count * item_bytes, cudaMemcpyDeviceToHost,
                          chunk.stream));
    check(cudaStreamSynchronize(chunk.stream));
    std::memcpy(items + chunk.first * item_bytes, pinned, chunk.count * item_bytes);
  });
}

void Staging::copy_up(const std::byte* from, std::byte* to, Index bytes) {
  for_each_chunk(bytes, 1, [&](const Chunk& chunk, std::byte* pinned) {
    std::memcpy(pinned, from + chunk.first, chunk.count);
    check(cudaMemcpyAsync(to + chunk.first, pinned, chunk.count, cudaMemcpyHostToDevice,
                          chunk.stream));
    check(cudaStreamSynchronize(chunk.stream));
  });
}

void Staging::copy_down(const std::byte* from, std::byte* to, Index bytes) {
  for_each_chunk(bytes, 1, [&](const Chunk& chunk, std::byte* pinned) {
    check(cudaMemcpyAsync(pinned, from + chunk.first, chunk.count, cudaMemcpyDeviceToHost,
                          chunk.stream));
    check(cudaStreamSynchronize(chunk.stream));
    std::memcpy(to + chunk.first, pinned, chunk.count);
  });
}

}  // namespace quell::gpu
