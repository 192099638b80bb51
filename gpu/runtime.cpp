#include "gpu/runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "core/base/error.h"
#include "core/base/number.h"

namespace quell::gpu {
namespace {

/// After these, every call fails until the process ends. Resetting the device would also destroy
/// the arrays of PyTorch or CuPy in the same process.
bool is_sticky(cudaError_t status) {
  constexpr cudaError_t kSticky[]{cudaErrorAssert,
                                  cudaErrorECCUncorrectable,
                                  cudaErrorHardwareStackError,
                                  cudaErrorIllegalAddress,
                                  cudaErrorIllegalInstruction,
                                  cudaErrorInvalidAddressSpace,
                                  cudaErrorInvalidPc,
                                  cudaErrorLaunchFailure,
                                  cudaErrorLaunchTimeout,
                                  cudaErrorMisalignedAddress,
                                  cudaErrorMpsClientTerminated,
                                  cudaErrorNvlinkUncorrectable};
  return std::ranges::count(kSticky, status) > 0;
}

[[noreturn]] void fail_until_restart(cudaError_t status) {
  throw Error(
      fmt::format("The GPU failed: {}. CUDA cannot recover from that, so restart the program to "
                  "use the GPU again, or choose the CPU.",
                  cudaGetErrorString(status)));
}

/// Null where the GPU or its driver has no memory pools, as with some virtual GPUs.
cudaMemPool_t make_pool(int gpu) {
  if (std::getenv("QUELL_NO_MEMORY_POOL") != nullptr) return nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = gpu;
  cudaMemPool_t pool = nullptr;
  if (cudaMemPoolCreate(&pool, &properties) == cudaSuccess) return pool;
  cudaGetLastError();
  return nullptr;
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory("The GPU has too little free memory.");
  if (is_sticky(status)) fail_until_restart(status);
  throw Error(fmt::format("The GPU failed: {}.", cudaGetErrorString(status)));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

Stream make_urgent_stream() {
  int least = 0, greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest));
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return Event(event);
}

PinnedBytes allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes));
  return PinnedBytes(static_cast<std::byte*>(memory));
}

Device::Device(GpuInfo info) : info_(std::move(info)) {
  select();
  check(
      cudaDeviceGetAttribute(&shared_bytes_, cudaDevAttrMaxSharedMemoryPerBlockOptin, info_.index));
  if (const char* kilobytes = std::getenv("QUELL_GPU_SHARED_KB"))
    shared_bytes_ = std::min(shared_bytes_, parse_number<int>(kilobytes).value_or(0) * 1024);
  idle_stream_ = make_stream();
  pool_.reset(make_pool(info_.index));
  if (!pool_) return;
  // CUDA would apply a threshold only when something synchronises, so trim_pool() does it instead.
  auto threshold = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrReleaseThreshold, &threshold));
}

void Device::select() const { check(cudaSetDevice(info_.index)); }

void Device::check_usable() const {
  cudaError_t status = cudaSetDevice(info_.index);
  if (status == cudaSuccess) status = cudaStreamQuery(idle_stream_.get());
  if (status == cudaSuccess || status == cudaErrorNotReady) return;
  cudaGetLastError();
  fail_until_restart(status);
}

int Device::resident_blocks(const void* kernel, int threads, int shared_bytes) const {
  const std::scoped_lock lock(mutex_);
  int& blocks = resident_blocks_[kernel];
  if (blocks > 0 || shared_bytes > shared_bytes_) return blocks;
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel));
  if (shared_bytes + static_cast<int>(attributes.sharedSizeBytes) > shared_bytes_) return 0;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes));
  return blocks;
}

bool Device::holds(const std::byte* bytes) const {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, bytes));
  return attributes.type == cudaMemoryTypeManaged ||
         (attributes.type == cudaMemoryTypeDevice && attributes.device == info_.index);
}

Index Device::pool_figure(cudaMemPoolAttr attribute) const {
  std::uint64_t bytes = 0;
  // Destructors call this, and a failed GPU is reported by the next call that does work.
  if (pool_) cudaMemPoolGetAttribute(pool_.get(), attribute, &bytes);
  return static_cast<Index>(bytes);
}

Index Device::free_memory() const {
  select();
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<Index>(free) + pooled_memory() - pool_figure(cudaMemPoolAttrUsedMemCurrent);
}

DeviceBytes Device::allocate(Index bytes, cudaStream_t stream) const {
  void* memory = nullptr;
  bytes = std::max<Index>(bytes, 1);
  check(pool_ ? cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream)
              : cudaMalloc(&memory, bytes));
  return {static_cast<std::byte*>(memory), {this, stream}};
}

const std::byte* Device::constant(std::span<const std::byte> table) const {
  const std::scoped_lock lock(mutex_);
  auto& kept = constants_[table.data()];
  if (!kept) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, table.size()));
    std::remove_reference_t<decltype(kept)> copy(memory);
    const Stream stream = make_stream();
    check(
        cudaMemcpyAsync(memory, table.data(), table.size(), cudaMemcpyHostToDevice, stream.get()));
    check(cudaStreamSynchronize(stream.get()));
    kept = std::move(copy);
  }
  return static_cast<const std::byte*>(kept.get());
}

std::shared_ptr<void> Device::keep_memory() const {
  ++keepers_;
  return {nullptr, [this](void* /*nothing*/) {
            --keepers_;
            trim_pool();
          }};
}

void Device::trim_pool() const {
  // CUDA keeps at least what it is asked to, in whole blocks, which may still be too much.
  for (const Index kept : {most_kept() / 8 * 7, Index{0}}) {
    if (pooled_memory() <= most_kept()) return;
    cudaMemPoolTrimTo(pool_.get(), kept);
  }
}

void FreeOnDevice::operator()(std::byte* bytes) const {
  if (!device->pool_) {
    cudaStreamSynchronize(stream);
    cudaFree(bytes);
    return;
  }
  cudaFreeAsync(bytes, stream);
  if (device->pooled_memory() <= device->most_kept()) return;
  // The pool can give back only what the host has seen freed.
  cudaStreamSynchronize(stream);
  if (device->keepers_ == 0) device->trim_pool();
}

}  // namespace quell::gpu
