#pragma once

#include "gpu/learned/tensor_cores.cuh"

// From a product's sums to the groups of channels that are stored.
namespace quell::gpu::layers {

/// Of a thread's columns, as its Sums have them.
using Biases = float[8][2];

__device__ __forceinline__ void start(Sums& sums, const Biases& biases) {
#pragma unroll
  for (int i = 0; i < 32; ++i) sums[i / 4][i % 4] = biases[i / 4][i % 2];
}

/// A thread's four groups of a warp's 16 cells, for columns in the order of channel_of_column().
struct Groups {
  __device__ __forceinline__ static int cell(int i) { return threadIdx.x % 32 / 4 + i % 2 * 8; }
  __device__ __forceinline__ static int number(int i) { return threadIdx.x % 4 + i / 2 * 4; }

  /// `all` may be null.
  __device__ __forceinline__ static void load_biases(Biases& biases, const float* all) {
#pragma unroll
    for (int i = 0; i < 16; i += 4) {
      const float4 four =
          all != nullptr
              ? *reinterpret_cast<const float4*>(all + number(i / 8 * 2) * kGroup + i % 8)
              : float4{};
      biases[i / 2][0] = four.x;
      biases[i / 2][1] = four.y;
      biases[i / 2 + 1][0] = four.z;
      biases[i / 2 + 1][1] = four.w;
    }
  }

  __device__ __forceinline__ static uint4 hidden(const Sums& sums, int i) {
    const auto pair = [&](int j) { return rectified(sum(sums, i, j), sum(sums, i, j + 1)); };
    return {pair(0), pair(2), pair(4), pair(6)};
  }

  __device__ __forceinline__ static uint4 plain(const Sums& sums, int i) {
    float values[kGroup];
#pragma unroll
    for (int j = 0; j < kGroup; ++j) values[j] = sum(sums, i, j);
    return narrowed(values);
  }

  __device__ __forceinline__ static uint4 added(const Sums& sums, int i, uint4 state) {
    float values[kGroup];
    widen(state, values);
#pragma unroll
    for (int j = 0; j < kGroup; ++j) values[j] += sum(sums, i, j);
    return narrowed(values);
  }

 private:
  __device__ __forceinline__ static float sum(const Sums& sums, int i, int channel) {
    return sums[i / 2 * 4 + channel / 2][i % 2 * 2 + channel % 2];
  }
};

}  // namespace quell::gpu::layers
