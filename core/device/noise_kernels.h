#pragma once

#include "core/image/values.h"

namespace quell {

struct NoiseCall;

/// Runs core/noise/voxels.h on a device, beside its solvers. Both calls return when they are done.
/// Use it from one thread at a time.
class NoiseKernels {
 public:
  virtual ~NoiseKernels() = default;

  virtual void even_out(const NoiseCall& call) = 0;
  virtual Losses restore(const NoiseCall& call) = 0;
};

}  // namespace quell
