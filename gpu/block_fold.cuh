#pragma once

#include "gpu/kernels.h"

namespace quell::gpu {

/// Folds the tallies of a block's threads, in a fixed order. CUB would do the same, but its headers
/// double the time that each method takes to compile.
template <int Threads>
__device__ __forceinline__ void fold_block(stencil::Tally<double> own,
                                           stencil::Tally<double>& total) {
  for (int distance = 16; distance > 0; distance /= 2) {
    const auto beside = [distance](double value) { return __shfl_xor_sync(~0U, value, distance); };
    own.absorb(stencil::Tally<double>(own), beside, beside);
  }
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  if constexpr (constexpr int kWarps = Threads / 32; kWarps > 1) {
    __shared__ double storage[kWarps * sizeof own / sizeof(double)];
    auto* warps = reinterpret_cast<stencil::Tally<double>*>(storage);
    if (thread % 32 == 0) warps[thread / 32] = own;
    __syncthreads();
    for (int warp = 1; warp < kWarps && thread == 0; ++warp) own.absorb(warps[warp]);
  }
  if (thread == 0) total = own;
}

}  // namespace quell::gpu
