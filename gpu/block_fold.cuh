#pragma once

#include "gpu/kernels.h"

namespace quell::gpu {

/// The tallies of a sweep's block, in a fixed order. Only its first thread gets the result. CUB
/// would do the same, but its headers double the time that each method takes to compile.
__device__ __forceinline__ stencil::Tally<double> fold_block(stencil::Tally<double> own) {
  constexpr int kWarps = kSweepColumns * kSweepRows / 32;
  __shared__ double storage[kWarps * sizeof own / sizeof(double)];
  auto* warps = reinterpret_cast<stencil::Tally<double>*>(storage);
  for (int distance = 16; distance > 0; distance /= 2) {
    const auto beside = [distance](double value) { return __shfl_xor_sync(~0U, value, distance); };
    own.absorb(stencil::Tally<double>(own), beside, beside);
  }
  const int thread = threadIdx.y * kSweepColumns + threadIdx.x;
  if (thread % 32 == 0) warps[thread / 32] = own;
  __syncthreads();
  for (int warp = 1; warp < kWarps && thread == 0; ++warp) own.absorb(warps[warp]);
  return own;
}

}  // namespace quell::gpu
