#pragma once

#include "core/noise/voxels.h"

// The kernels that follow a noise model. A warp takes one row, or to share out photons one plane.
namespace quell::gpu {

constexpr int kNoiseWarps = 4;

enum class NoiseStep { mark_gaps, even_out, sum_rows, share_out, restore };

struct LossCounts {
  unsigned long long clipped, not_a_number;
};

struct NoiseArguments {
  NoiseCall call;
  /// The first warp of this launch, and the warps of the whole step.
  Index first = 0, warps = 0;
  LossCounts* losses = nullptr;
};

const void* noise_kernel(NoiseStep step);

}  // namespace quell::gpu
