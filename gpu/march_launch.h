#pragma once

#include "gpu/kernels.h"
#include "gpu/runtime.h"

namespace quell::gpu {

/// How one kernel covers one grid on one GPU.
struct MarchLaunch {
  MarchKernel kernel;
  int tiles[3]{};
  /// The planes that one block keeps.
  int run = 0;

  Index blocks(const stencil::Grid& grid) const {
    return Index{tiles[0]} * tiles[1] * tiles[2] * grid.frames;
  }
};

/// Its run is 0 where the GPU has too little shared memory for the kernel.
MarchLaunch plan_launch(const MarchKernel& kernel, int longest_run, const stencil::Grid& grid,
                        const Device& device);

}  // namespace quell::gpu
