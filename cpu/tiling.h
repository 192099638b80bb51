#pragma once

#include "core/stencil/launch.h"
#include "cpu/pass.h"

namespace quell::cpu {

struct Machine {
  int threads = 1;
  /// What one thread's scratch planes should stay within.
  Index cache_bytes = 0;
};

/// How a pass cuts a frame into tiles, each marched by one thread.
struct Tiling {
  /// The voxels that a tile keeps, and the number of tiles, along x, y and z.
  int kept[3]{}, counts[3]{};
  /// Of a scratch plane, in floats.
  int pitch = 0, plane = 0;
  /// The estimated time of the pass, in cycles.
  double cost = 0;

  Index tiles_per_frame() const { return Index{counts[0]} * counts[1] * counts[2]; }
  /// With a plane that stands in for the one beyond the image.
  Index scratch_floats(const Pass& pass) const { return Index{pass.slot_count + 1} * plane; }
};

Tiling best_tiling(const stencil::Footprint& footprint, const Pass& pass, const stencil::Grid& grid,
                   const Machine& machine);

/// The depth at which an iteration costs least.
int best_depth(const stencil::Footprint& footprint, const stencil::Grid& grid,
               const Machine& machine);

}  // namespace quell::cpu
