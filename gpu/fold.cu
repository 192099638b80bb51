#include "gpu/block_fold.cuh"

namespace quell::gpu {
namespace {

__global__ void fold(const FoldArguments arguments) {
  const stencil::Tally<double>* tallies =
      arguments.tallies + Index{blockIdx.x} * arguments.per_frame;
  const int thread = threadIdx.y * kSweepColumns + threadIdx.x;
  stencil::Tally<double> total;
  for (int i = thread; i < arguments.per_frame; i += kSweepColumns * kSweepRows)
    total.absorb(tallies[i]);
  total = fold_block(total);
  if (thread == 0) arguments.totals[blockIdx.x] = total;
}

}  // namespace

const void* fold_kernel() { return reinterpret_cast<const void*>(&fold); }

}  // namespace quell::gpu
