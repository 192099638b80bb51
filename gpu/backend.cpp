#include "gpu/backend.h"

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/device/solver.h"
#include "gpu/executor.h"
#include "gpu/noise_kernels.h"
#include "gpu/ranking.h"

namespace quell::gpu {
namespace {

std::string version_text(int version) {
  return version > 0 ? fmt::format("{}.{}", version / 1000, version % 1000 / 10) : "";
}

std::string why_none(cudaError_t status, const GpuList& list) {
  if (list.driver_version.empty())
    return "No GPU can be used, since no NVIDIA driver is installed.";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format(
        "No GPU can be used, since the NVIDIA driver is for CUDA {} and Quell needs {}.",
        list.driver_version, list.runtime_version);
  }
  if (status == cudaSuccess || status == cudaErrorNoDevice)
    return "No GPU can be used, since the NVIDIA driver finds none.";
  return fmt::format("No GPU can be used: {}.", cudaGetErrorString(status));
}

class GpuBuffer final : public DeviceBuffer {
 public:
  GpuBuffer(const Device& device, Staging& staging, Index bytes)
      : device_(device), staging_(staging) {
    device.select();
    stream_ = make_stream();
    bytes_ = device.allocate(bytes, stream_.get());
    check(cudaStreamSynchronize(stream_.get()));
  }

  std::byte* bytes() override { return bytes_.get(); }
  void upload(const std::byte* from, Index count) override {
    staging_.copy_up(from, bytes(), count);
  }
  void download(std::byte* to, Index count) override {
    device_.select();
    if (!device_.holds(to)) return staging_.copy_down(bytes(), to, count);
    check(cudaMemcpyAsync(to, bytes(), count, cudaMemcpyDefault, stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
  }

 private:
  const Device& device_;
  Staging& staging_;
  Stream stream_;
  DeviceBytes bytes_;
};

class GpuBackend final : public Backend {
 public:
  explicit GpuBackend(const GpuInfo& gpu) : device_(gpu), staging_(device_) {
    cudaFuncAttributes attributes{};
    const cudaError_t status = cudaFuncGetAttributes(&attributes, fold_kernel());
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
      cudaGetLastError();
      throw Error(
          fmt::format("This build of Quell has no code for the {}; build it with "
                      "-DCMAKE_CUDA_ARCHITECTURES={}{}.",
                      gpu.name, gpu.major, gpu.minor));
    }
    check(status);
  }

  std::string id() const override { return fmt::format("gpu:{}", device_.info().index); }
  std::string description() const override { return device_.info().name; }

  Index free_memory() const override { return device_.free_memory(); }
  Index memory_needed(const Problem& problem) const override {
    return executor_bytes({problem, kRowMultiple});
  }

  std::unique_ptr<Solver> make_solver(const Problem& problem) override {
    const FieldLayout layout(problem, kRowMultiple);
    return std::make_unique<Solver>(problem, layout,
                                    make_executor(layout, device_, staging_, resource_pool_));
  }

  std::unique_ptr<DeviceBuffer> make_buffer(Index bytes) override {
    return std::make_unique<GpuBuffer>(device_, staging_, bytes);
  }

  bool has_noise_kernels() const override { return true; }
  std::unique_ptr<NoiseKernels> make_noise_kernels() override {
    return gpu::make_noise_kernels(device_);
  }

  std::shared_ptr<void> keep_memory() override { return device_.keep_memory(); }
  void check_usable() const override { device_.check_usable(); }

 private:
  Device device_;
  Staging staging_;
  ExecutorResourcePool resource_pool_;
};

}  // namespace

GpuList list_gpus() {
  int driver = 0, count = 0;
  cudaDriverGetVersion(&driver);
  GpuList list{.driver_version = version_text(driver),
               .runtime_version = version_text(CUDART_VERSION)};
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) count = 0;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    if (const cudaError_t failure = cudaGetDeviceProperties(&properties, index)) {
      status = failure;
      continue;
    }
    const auto* uuid = reinterpret_cast<const unsigned char*>(properties.uuid.bytes);
    list.gpus.push_back(
        {index, properties.name, properties.major, properties.minor, properties.multiProcessorCount,
         0, static_cast<Index>(properties.totalGlobalMem),
         fmt::format("{:02x}", fmt::join(uuid, uuid + sizeof properties.uuid.bytes, ""))});
  }
  cudaGetLastError();
  list.gpus = ranked(std::move(list.gpus));
  if (list.gpus.empty()) {
    list.why_none = why_none(status, list);
    list.driver_failed = driver > 0 && status != cudaSuccess && status != cudaErrorNoDevice;
  }
  return list;
}

std::shared_ptr<Backend> make_backend(const GpuInfo& gpu) {
  return std::make_shared<GpuBackend>(gpu);
}

}  // namespace quell::gpu
