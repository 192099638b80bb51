#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "core/device/devices.h"

// CUDA's resources, owned, and its failures as exceptions.
namespace quell::gpu {

/// Throws OutOfMemory or Error, and clears the failure if CUDA allows that.
void check(cudaError_t status);

template <auto Release>
struct Releaser {
  template <class Handle>
  void operator()(Handle handle) const {
    Release(handle);
  }
};

using Stream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;
using PinnedBytes = std::unique_ptr<std::byte, Releaser<cudaFreeHost>>;

Stream make_stream();
/// Its blocks start before those that wait in other streams.
Stream make_urgent_stream();
Event make_event();
PinnedBytes allocate_pinned(Index bytes);

class Device;

/// Frees memory once the stream's work is done.
struct FreeOnDevice {
  const Device* device = nullptr;
  cudaStream_t stream = nullptr;

  void operator()(std::byte* bytes) const;
};
using DeviceBytes = std::unique_ptr<std::byte, FreeOnDevice>;

/// One GPU, and a pool that keeps up to a quarter of its memory for the next job. Where the GPU has
/// no pools, or QUELL_NO_MEMORY_POOL is set, each allocation goes to the driver.
/// For tests, QUELL_GPU_SHARED_KB gives a block no more shared memory than a smaller GPU would.
class Device {
 public:
  explicit Device(GpuInfo info);

  const GpuInfo& info() const { return info_; }
  /// How many blocks of a kernel fit one multiprocessor; 0 if its shared memory is too small.
  int resident_blocks(const void* kernel, int threads, int shared_bytes) const;
  /// Whether `bytes` lie in this GPU's own memory.
  bool holds(const std::byte* bytes) const;
  /// Directs the calling thread's work here.
  void select() const;
  /// As Backend::check_usable().
  void check_usable() const;

  Index free_memory() const;
  /// For work on `stream`, which must outlive it.
  DeviceBytes allocate(Index bytes, cudaStream_t stream) const;
  /// A copy of a table that never changes or moves, made once and kept.
  const std::byte* constant(std::span<const std::byte> table) const;
  /// As Backend::keep_memory().
  std::shared_ptr<void> keep_memory() const;
  /// What the pool has taken from the driver, whether it is in use or not.
  Index pooled_memory() const { return pool_figure(cudaMemPoolAttrReservedMemCurrent); }

 private:
  friend FreeOnDevice;

  Index pool_figure(cudaMemPoolAttr attribute) const;
  /// An idle window or script should leave most of the GPU to others.
  Index most_kept() const { return info_.memory / 4; }
  void trim_pool() const;

  GpuInfo info_;
  /// Never given work, so querying it reports only a fault of the whole context.
  Stream idle_stream_;
  mutable std::atomic<int> keepers_ = 0;
  int shared_bytes_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<const void*, int> resident_blocks_;
  std::unique_ptr<CUmemPoolHandle_st, Releaser<cudaMemPoolDestroy>> pool_;
  mutable std::map<const std::byte*, std::unique_ptr<void, Releaser<cudaFree>>> constants_;
};

template <class Arguments>
void launch(const void* kernel, Index blocks, dim3 threads, int shared_bytes, cudaStream_t stream,
            Arguments arguments) {
  void* pointers[]{&arguments};
  check(cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(blocks)), threads, pointers,
                         shared_bytes, stream));
}

}  // namespace quell::gpu
