#pragma once

#include <span>
#include <stop_token>

#include "cpu/kernels.h"
#include "cpu/tiling.h"

namespace quell::cpu {

/// One pass over all frames.
struct March {
  const stencil::Footprint& footprint;
  const Pass& pass;
  const Tiling& tiling;
  const stencil::Grid& grid;
  const stencil::Fields& fields;
  const Links* links;
  std::span<const stencil::PackedCoefficients> levels;
  const Kernels& kernels;
  void (*load)(const RowCopy&);
  void (*store)(const RowCopy&);
  const std::stop_token& stop;
};

/// Marches one tile, counted over all frames. `scratch` holds Tiling::scratch_floats(), and one
/// vector before that.
void march_tile(const March& march, Index number, float* scratch);

}  // namespace quell::cpu
