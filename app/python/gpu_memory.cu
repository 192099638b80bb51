#include <algorithm>
#include <cstring>

#include "app/python/memory.h"
#include "gpu/runtime.h"

namespace quell::python {
namespace {

using gpu::check;

constexpr int kGatherThreads = 64;

/// Each slot, in the host's pinned memory, comes with an item's number and leaves with the item.
struct GatherArguments {
  const std::byte* items;
  Index* slots;
  int count, width;
};

__global__ void gather_items(const GatherArguments arguments) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= arguments.count) return;
  const std::byte* item = arguments.items + arguments.slots[i] * arguments.width;
  unsigned long long bits = 0;
  for (int byte = 0; byte < arguments.width; ++byte)
    bits |= static_cast<unsigned long long>(item[byte]) << (8 * byte);
  arguments.slots[i] = static_cast<Index>(bits);
}

/// Kept from call to call, since pinning takes longer than a small solve.
Index* pinned_slots(Index count) {
  thread_local gpu::PinnedBytes slots;
  thread_local Index capacity = 0;
  if (count > capacity) {
    slots = gpu::allocate_pinned(count * Index{sizeof(Index)});
    capacity = count;
  }
  return reinterpret_cast<Index*>(slots.get());
}

class GpuMemory final : public Memory {
 public:
  GpuMemory(int gpu, cudaStream_t stream) : gpu_(gpu), stream_(stream) {}

  void wait() const override {
    check(cudaSetDevice(gpu_));
    check(cudaStreamSynchronize(stream_));
  }

  void copy(std::byte* to, const std::byte* from, const Rows& rows) const override {
    check(cudaSetDevice(gpu_));
    // A pitch has a limit, which one long row could pass.
    check(rows.count == 1 ? cudaMemcpyAsync(to, from, rows.bytes, cudaMemcpyDefault, stream_)
                          : cudaMemcpy2DAsync(to, rows.to_pitch, from, rows.from_pitch, rows.bytes,
                                              rows.count, cudaMemcpyDefault, stream_));
    check(cudaStreamSynchronize(stream_));
  }

  void gather(std::byte* to, const std::byte* from, Index width,
              std::span<const Index> numbers) const override {
    check(cudaSetDevice(gpu_));
    const auto count = static_cast<int>(numbers.size());
    Index* const slots = pinned_slots(count);
    std::copy(numbers.begin(), numbers.end(), slots);
    gpu::launch(reinterpret_cast<const void*>(&gather_items), divide_up(count, kGatherThreads),
                kGatherThreads, 0, stream_,
                GatherArguments{from, slots, count, static_cast<int>(width)});
    check(cudaStreamSynchronize(stream_));
    for (int i = 0; i < count; ++i) std::memcpy(to + i * width, slots + i, width);
  }

 private:
  int gpu_;
  cudaStream_t stream_;
};

}  // namespace

std::unique_ptr<Memory> gpu_memory(int gpu, std::uintptr_t stream) {
  return std::make_unique<GpuMemory>(gpu, reinterpret_cast<cudaStream_t>(stream));
}

}  // namespace quell::python
