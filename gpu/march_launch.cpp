#include "gpu/march_launch.h"

#include <algorithm>
#include <cmath>

namespace quell::gpu {
namespace {

/// With fewer warps than this, a multiprocessor's step takes no less time.
constexpr int kBusyWarps = 8;
/// A block's start, in steps.
constexpr int kStartSteps = 2;

}  // namespace

std::optional<MarchLaunch> plan_launch(const MarchKernel& kernel, int longest_run,
                                       const stencil::Grid& grid, const Device& device) {
  if (kernel.shared_bytes > device.shared_bytes()) return std::nullopt;
  const int threads = kernel.lanes * kernel.rows;
  int resident = 0;
  check(cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             kernel.shared_bytes));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel.function, threads,
                                                      kernel.shared_bytes));
  if (resident == 0) return std::nullopt;

  // Long runs waste fewer steps on their lead; short ones spread more evenly.
  MarchLaunch best, launch{kernel, {kernel.x.tiles(grid.pitch), kernel.y.tiles(grid.size[1])}};
  const Index busy = std::min(divide_up(kBusyWarps * 32, threads), resident);
  double least = INFINITY;
  for (int runs = divide_up(grid.size[2], longest_run); runs <= grid.size[2];
       runs += 1 + runs / 64) {
    launch.run = divide_up(grid.size[2], runs);
    launch.tiles[2] = divide_up(grid.size[2], launch.run);
    const Index each = divide_up<Index>(launch.blocks(grid), device.info().multiprocessors),
                rest = each % resident;
    const Index load = each - rest + (rest > 0 ? std::max(rest, busy) : 0);
    const double cost = static_cast<double>(load) * (launch.run + kernel.lead + kStartSteps);
    if (cost < least) {
      least = cost;
      best = launch;
    }
  }
  return best;
}

}  // namespace quell::gpu
