#pragma once

#include <algorithm>

#include "core/stencil/wavefront.h"

// A red-black sweep changes every other voxel, which would idle half of each vector. So for such a
// scheme a scratch row holds its even columns, and then from the middle of its pitch the odd ones.
// A vector is then of one colour.
namespace quell::cpu {

constexpr bool splits_rows(const stencil::Footprint& footprint) {
  return std::any_of(footprint.stages, footprint.stages + footprint.stage_count,
                     [](const stencil::StageFootprint& stage) { return stage.reads_parity; });
}

/// Into how many runs a scratch row is cut.
constexpr int runs_in_row(const stencil::Footprint& footprint) {
  return splits_rows(footprint) ? 2 : 1;
}

/// A sweep changes one colour from the other, so it writes into the planes that it reads. The
/// version that lay there before `version`, or -1 if no sweep makes it.
constexpr int swept_version(const stencil::Footprint& footprint,
                            const stencil::Wavefront& wavefront, int version) {
  const stencil::Wavefront::Version& made = wavefront.versions[version];
  if (made.operation < 0) return -1;
  const stencil::Wavefront::Operation& operation = wavefront.operations[made.operation];
  const stencil::StageFootprint& stage = footprint.stages[operation.stage];
  const bool reads_it =
      std::any_of(stage.taps, stage.taps + stage.tap_count,
                  [&](const stencil::Tap& tap) { return tap.field == made.field; });
  return stage.reads_parity && reads_it ? operation.source[made.field] : -1;
}

/// Where a column lies in a split row.
QUELL_SHARED constexpr Index split_place(Index column, Index pitch) {
  return (column >> 1) + (column & 1) * (pitch / 2);
}

}  // namespace quell::cpu
