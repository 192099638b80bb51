#pragma once

#include "gpu/block_fold.cuh"
#include "gpu/sweep_kernel.cuh"

namespace quell::gpu {

/// Calls a warp's later planes into the L2 cache, since a measurement keeps too few loads in flight
/// to fill the memory's bandwidth. Each thread sees to one 32-byte sector of one field in eight.
template <class Scheme>
class Prefetcher {
 public:
  __device__ __forceinline__ Prefetcher(const Column<Scheme>& /*column*/, int /*lead*/) {}
  __device__ __forceinline__ void step() {}
};

template <stencil::Marches Scheme>
class Prefetcher<Scheme> {
 public:
  __device__ __forceinline__ Prefetcher(const Column<Scheme>& column, int lead)
      : stride_(column.sweep.grid.plane_stride()), left_(lead > 0 ? column.planes.length() : 0) {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      next_[i] = column.sweep.template field<Scheme>(min(8 * i + lane / 4, kFields - 1)) +
                 column.start - lane + lane % 4 * 8;
    }
#pragma unroll 1
    for (int i = 0; i < lead; ++i) step();
  }

  __device__ __forceinline__ void step() {
#pragma unroll
    for (const float*& next : next_) {
      if (left_ > 0) asm("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(next)));
      next += stride_;
    }
    --left_;
  }

 private:
  static constexpr int kFields = Scheme::kCounts.stored(), kCount = divide_up(kFields, 8);

  const float* next_[kCount];
  Index stride_;
  int left_;
};

template <class Scheme>
__global__ __launch_bounds__(kSweepColumns* kSweepRows) void measure(
    const __grid_constant__ SweepArguments arguments) {
  constexpr int kRoom = 2;
  stencil::Tally<double> tally;
  const Column<Scheme> column(arguments, arguments.sweep.grid.size[0]);
  Prefetcher<Scheme> prefetcher(column, arguments.lead);
  const auto add = [&](const auto& at) {
    prefetcher.step();
    Scheme::measure(at, coefficients_of<Scheme>(arguments), tally);
  };
  if (__all_sync(~0U, column.has_room(kRoom))) {
    column.template visit<kRoom>(add);
  } else {
    column.visit(add);
  }
  tally = fold_block(tally);
  if (threadIdx.x == 0 && threadIdx.y == 0) arguments.tallies[blockIdx.x] = tally;
}

}  // namespace quell::gpu
