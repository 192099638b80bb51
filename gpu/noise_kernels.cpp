#include "gpu/noise_kernels.h"

#include "gpu/noise.h"

namespace quell::gpu {
namespace {

class GpuNoiseKernels final : public NoiseKernels {
 public:
  explicit GpuNoiseKernels(const Device& device) : device_(device) {
    device.select();
    // Files wait for these short kernels, which would otherwise wait for a solver's whole pass.
    stream_ = make_urgent_stream();
    losses_ = device.allocate(sizeof(LossCounts), stream_.get());
  }

  void even_out(const NoiseCall& call) override {
    mark_gaps(call);
    run(NoiseStep::even_out, call, call.planes() * call.part.size.y);
    check(cudaStreamSynchronize(stream_.get()));
  }

  Losses restore(const NoiseCall& call) override {
    mark_gaps(call);
    const Index rows = call.planes() * call.part.size.y;
    if (call.shares != nullptr) {
      run(NoiseStep::sum_rows, call, rows);
      run(NoiseStep::share_out, call, call.planes());
    }
    LossCounts counts{};
    check(cudaMemsetAsync(losses_.get(), 0, sizeof counts, stream_.get()));
    run(NoiseStep::restore, call, rows);
    check(cudaMemcpyAsync(&counts, losses_.get(), sizeof counts, cudaMemcpyDeviceToHost,
                          stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
    return {.clipped = static_cast<Index>(counts.clipped),
            .not_a_number = static_cast<Index>(counts.not_a_number)};
  }

 private:
  void mark_gaps(const NoiseCall& call) {
    device_.select();
    if (call.gaps != nullptr) run(NoiseStep::mark_gaps, call, call.planes() * call.wide.size.y);
  }

  void run(NoiseStep step, const NoiseCall& call, Index warps) {
    constexpr Index kMostVoxels = Index{1} << 26;
    const Index each = round_up<Index>(kMostVoxels / call.wide.size.x, kNoiseWarps);
    for (Index first = 0; first < warps; first += each) {
      launch(noise_kernel(step), divide_up<Index>(std::min(each, warps - first), kNoiseWarps),
             {kRowLanes, kNoiseWarps}, 0, stream_.get(),
             NoiseArguments{call, first, warps, reinterpret_cast<LossCounts*>(losses_.get())});
    }
  }

  const Device& device_;
  Stream stream_;
  DeviceBytes losses_;
};

}  // namespace

std::unique_ptr<NoiseKernels> make_noise_kernels(const Device& device) {
  return std::make_unique<GpuNoiseKernels>(device);
}

}  // namespace quell::gpu
