#include "gpu/noise.h"

namespace quell::gpu {
namespace {

__device__ void add_to(unsigned long long& total, Index count) {
  for (int half = kRowLanes / 2; half > 0; half /= 2) count += __shfl_down_sync(~0U, count, half);
  if (threadIdx.x == 0 && count > 0) atomicAdd(&total, static_cast<unsigned long long>(count));
}

template <NoiseStep Step>
__global__ __launch_bounds__(kRowLanes* kNoiseWarps) void follow_noise(
    const __grid_constant__ NoiseArguments arguments) {
  const NoiseCall& call = arguments.call;
  const Index warp = arguments.first + Index{blockIdx.x} * kNoiseWarps + threadIdx.y;
  if (warp >= arguments.warps) return;
  const int lane = threadIdx.x;
  const NoiseRow row(call, Step == NoiseStep::mark_gaps ? call.wide : call.part, warp);
  if constexpr (Step == NoiseStep::mark_gaps) {
    row.mark_gaps(lane);
  } else if constexpr (Step == NoiseStep::even_out) {
    row.even_out(lane);
  } else if constexpr (Step == NoiseStep::sum_rows) {
    RowSums sums = row.lost_photons(lane);
    for (int half = kRowLanes / 2; half > 0; half /= 2) {
      for (double& sum : sums) sum += __shfl_down_sync(~0U, sum, half);
    }
    if (lane == 0) call.row_sums[warp] = sums;
  } else if constexpr (Step == NoiseStep::share_out) {
    const auto height = static_cast<std::size_t>(call.part.size.y);
    if (lane == 0) call.shares[warp] = share_of_photons({call.row_sums + warp * height, height});
  } else {
    const Losses losses = row.restore(lane);
    add_to(arguments.losses->clipped, losses.clipped);
    add_to(arguments.losses->not_a_number, losses.not_a_number);
  }
}

}  // namespace

const void* noise_kernel(NoiseStep step) {
  using enum NoiseStep;
  constexpr void (*kKernels[])(NoiseArguments){follow_noise<mark_gaps>, follow_noise<even_out>,
                                               follow_noise<sum_rows>, follow_noise<share_out>,
                                               follow_noise<restore>};
  return reinterpret_cast<const void*>(kKernels[static_cast<int>(step)]);
}

}  // namespace quell::gpu
