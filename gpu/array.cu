#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include "gpu/array.h"

namespace quell::gpu {
namespace {

constexpr int kThreads = 256;
/// Fixed, and not drawn from the GPU, so that sums repeat exactly.
constexpr int kBlocks = 1024;
constexpr int kMostSharedBins = 8192;

struct Add {
  static constexpr double kNeutral = 0;
  QUELL_SHARED double operator()(double a, double b) const { return a + b; }
};

struct Larger {
  static constexpr double kNeutral = -INFINITY;
  QUELL_SHARED double operator()(double a, double b) const { return fmax(a, b); }
};

template <class Visit>
__device__ void for_each_index(Index length, Visit visit) {
#pragma unroll 4
  for (Index i = blockIdx.x * kThreads + threadIdx.x; i < length; i += kBlocks * kThreads) visit(i);
}

enum Term { kValue, kNegated, kMagnitude, kProduct };

template <Term kTerm, class Combine>
__global__ void reduce(const float* a, const float* b, Index length, double* blocks) {
  using Reduce = cub::BlockReduce<double, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  double own = Combine::kNeutral;
  for_each_index(length, [&](Index i) {
    const double value = a[i];
    own = Combine()(own, kTerm == kValue       ? value
                         : kTerm == kNegated   ? -value
                         : kTerm == kMagnitude ? fabs(value)
                                               : value * b[i]);
  });
  own = Reduce(storage).Reduce(own, Combine());
  if (threadIdx.x == 0) blocks[blockIdx.x] = own;
}

__global__ void add(const float* a, const float* b, Index length, float* sum) {
  for_each_index(length, [&](Index i) { sum[i] = a[i] + b[i]; });
}

/// The first bins are counted in shared memory.
__global__ void count_bins(const float* values, Index length, Binning binning,
                           unsigned long long* counts) {
  __shared__ unsigned near[kMostSharedBins];
  const int near_bins = min(binning.bins, kMostSharedBins);
  for (int bin = threadIdx.x; bin < near_bins; bin += kThreads) near[bin] = 0;
  __syncthreads();
  for_each_index(length, [&](Index i) {
    const int bin = binning.bin_of(values[i]);
    if (bin >= near_bins) {
      atomicAdd(counts + bin, 1);
    } else if (bin >= 0) {
      atomicAdd(near + bin, 1);
    }
  });
  __syncthreads();
  for (int bin = threadIdx.x; bin < near_bins; bin += kThreads) atomicAdd(counts + bin, near[bin]);
}

class GpuArray final : public Array {
 public:
  GpuArray(Index length, const Device& device, Staging& staging)
      : length_(length), device_(device), staging_(staging) {
    device.select();
    stream_ = make_stream();
    bytes_ = device.allocate(length * sizeof(float), stream_.get());
    finish();
  }

  Index length() const override { return length_; }

  void upload(std::span<const float> from) override {
    staging_.upload(
        std::as_bytes(from).data(), length_, sizeof(float), [&](const Staging::Chunk& chunk) {
          check(cudaMemcpyAsync(values() + chunk.first, chunk.bytes, chunk.count * sizeof(float),
                                cudaMemcpyDeviceToDevice, chunk.stream));
        });
  }

  void download(std::span<float> to) const override {
    staging_.download(
        std::as_writable_bytes(to).data(), length_, sizeof(float),
        [&](const Staging::Chunk& chunk) {
          check(cudaMemcpyAsync(chunk.bytes, values() + chunk.first, chunk.count * sizeof(float),
                                cudaMemcpyDeviceToDevice, chunk.stream));
        });
  }

  void assign_sum(const Array& a, const Array& b) override {
    device_.select();
    add<<<kBlocks, kThreads, 0, stream_.get()>>>(values_of(a), values_of(b), length_, values());
    finish();
  }

  double sum() const override { return reduced<kValue, Add>(); }
  double dot(const Array& other) const override { return reduced<kProduct, Add>(values_of(other)); }
  double l1_norm() const override { return reduced<kMagnitude, Add>(); }
  double maximum_norm() const override { return std::max(reduced<kMagnitude, Larger>(), 0.0); }
  std::pair<float, float> minimum_and_maximum() const override {
    return {-reduced<kNegated, Larger>(), reduced<kValue, Larger>()};
  }

  std::vector<Index> histogram(double low, double high, int bins) const override {
    return computed<Index>(bins, [&](Index* counts) {
      check(cudaMemsetAsync(counts, 0, bins * sizeof(Index), stream_.get()));
      count_bins<<<kBlocks, kThreads, 0, stream_.get()>>>(
          values(), length_, Binning::between(low, high, bins),
          reinterpret_cast<unsigned long long*>(counts));
    });
  }

 private:
  float* values() const { return reinterpret_cast<float*>(bytes_.get()); }
  static const float* values_of(const Array& array) {
    return dynamic_cast<const GpuArray&>(array).values();
  }

  void finish() const {
    check(cudaGetLastError());
    check(cudaStreamSynchronize(stream_.get()));
  }

  /// What `fill` leaves in device memory.
  template <class T, class Fill>
  std::vector<T> computed(int count, Fill fill) const {
    device_.select();
    std::vector<T> results(count);
    const DeviceBytes on_device = device_.allocate(count * sizeof(T), stream_.get());
    fill(reinterpret_cast<T*>(on_device.get()));
    check(cudaMemcpyAsync(results.data(), on_device.get(), count * sizeof(T),
                          cudaMemcpyDeviceToHost, stream_.get()));
    finish();
    return results;
  }

  template <Term kTerm, class Combine>
  double reduced(const float* other = nullptr) const {
    double total = Combine::kNeutral;
    const auto fill = [&](double* blocks) {
      reduce<kTerm, Combine>
          <<<kBlocks, kThreads, 0, stream_.get()>>>(values(), other, length_, blocks);
    };
    for (const double block : computed<double>(kBlocks, fill)) total = Combine()(total, block);
    return total;
  }

  Index length_;
  const Device& device_;
  Staging& staging_;
  Stream stream_;
  DeviceBytes bytes_;
};

}  // namespace

std::unique_ptr<Array> make_array(Index length, const Device& device, Staging& staging) {
  return std::make_unique<GpuArray>(length, device, staging);
}

}  // namespace quell::gpu
