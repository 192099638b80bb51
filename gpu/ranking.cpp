#include "gpu/ranking.h"

#include <algorithm>
#include <tuple>

namespace quell::gpu {

int cores_per_multiprocessor(int major, int minor) {
  if (major <= 3) return 192;
  const bool has_half = major == 7 || ((major == 6 || major == 8) && minor == 0);
  return has_half ? 64 : 128;
}

std::vector<GpuInfo> ranked(std::vector<GpuInfo> gpus) {
  for (GpuInfo& gpu : gpus)
    gpu.cores = gpu.multiprocessors * cores_per_multiprocessor(gpu.major, gpu.minor);
  std::ranges::sort(
      gpus, {}, [](const GpuInfo& gpu) { return std::tuple(-gpu.cores, -gpu.memory, gpu.index); });
  return gpus;
}

}  // namespace quell::gpu
