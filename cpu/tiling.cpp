#include "cpu/tiling.h"

#include <algorithm>
#include <cmath>

#include "cpu/kernels.h"
#include "cpu/split_rows.h"

namespace quell::cpu {
namespace {

// Rough costs in cycles. They only rank tilings, and no result depends on them.
constexpr double kMemoryCycles = 1.5;  // for each float moved between memory and scratch
constexpr double kAccessCycles = 0.1;  // for each float that a stage reads or writes
constexpr double kCallCycles = 80, kRowCycles = 100, kTileCycles = 5000, kTeamCycles = 50'000;

/// The length that a tile covers on one axis, with its margin.
int reach(int kept, const stencil::Margin& margin, int axis, int length) {
  return std::min(kept + margin.before[axis] + margin.after[axis], length);
}

/// Fills in all but `kept`.
Tiling assess(Tiling tiling, const stencil::Footprint& footprint, const Pass& pass,
              const stencil::Grid& grid, const Machine& machine) {
  const stencil::Wavefront& wavefront = pass.wavefront;
  const auto covered = [&](const stencil::Margin& margin, int axis) {
    return reach(tiling.kept[axis], margin, axis, axis == 0 ? grid.pitch : grid.size[axis]);
  };
  for (int axis = 0; axis < 3; ++axis)
    tiling.counts[axis] =
        divide_up(axis == 2 ? grid.planes.length() : grid.size[axis], tiling.kept[axis]);
  const int runs = runs_in_row(footprint);
  const int width = round_up(covered(wavefront.halo, 0), runs * kWidestVector),
            rows = covered(wavefront.halo, 1);
  // Reads beyond a run or plane land in a spare vector or row.
  tiling.pitch = width + runs * kWidestVector;
  // With an odd number of vectors, the planes that a loop reads fall in different sets of a cache.
  tiling.plane = (tiling.pitch * (grid.weight[1] > 0 ? rows + 2 : 1)) | kWidestVector;

  double stages = 0;
  for (int number = 0; number < wavefront.operation_count; ++number) {
    const auto& operation = wavefront.operations[number];
    const stencil::StageFootprint& stage = footprint.stages[operation.stage];
    const double per_row =
        (width + kWidestVector) * kAccessCycles * (stage.read_count + 2 * stage.write_count);
    stages += covered(operation.margin, 2) * (kCallCycles + covered(operation.margin, 1) * per_row);
  }
  const double overflow = static_cast<double>(tiling.scratch_floats(pass)) * sizeof(float) /
                          static_cast<double>(machine.cache_bytes);
  const double loads = (width * kMemoryCycles + kRowCycles) * rows * covered(wavefront.halo, 2) *
                       wavefront.loaded_count;
  const double stores =
      kMemoryCycles * tiling.kept[0] * tiling.kept[1] * tiling.kept[2] * footprint.counts.state;
  const double tile = kTileCycles + stages * std::max(1.0, overflow * overflow) + loads + stores;
  // Threads never finish quite together, and less so with few tiles.
  const double rounds = static_cast<double>(
      divide_up<Index>(tiling.tiles_per_frame() * grid.frames, machine.threads));
  tiling.cost = tile * (rounds + (machine.threads > 1 ? 0.1 : 0));
  if (tiling.tiles_per_frame() * grid.frames > 1) tiling.cost += kTeamCycles;
  return tiling;
}

/// The shortest length that cuts an axis into as few pieces as `longest` does.
int even_share(int length, int longest, int multiple = 1) {
  return round_up(divide_up(length, divide_up(length, longest)), multiple);
}

}  // namespace

Tiling best_tiling(const stencil::Footprint& footprint, const Pass& pass, const stencil::Grid& grid,
                   const Machine& machine) {
  Tiling best{.cost = INFINITY};
  const int planes = grid.planes.length();
  // With longer rows, those that a stage hands to the next would leave the first cache.
  for (const int columns : {32, 64, 128, 192, 256, 384, 512, 768, 1024}) {
    for (const int rows : {8, 12, 16, 24, 32, 48, 64, 96}) {
      Tiling tiling{
          .kept = {even_share(grid.pitch, columns, kWidestVector), even_share(grid.size[1], rows)}};
      const Index across =
          Index{divide_up(grid.pitch, columns)} * divide_up(grid.size[1], rows) * grid.frames;
      // Tiles are cut along z only to keep every thread busy.
      for (const Index rounds : {0, 1, 2, 4}) {
        const auto runs =
            static_cast<int>(std::clamp<Index>(rounds * machine.threads / across, 1, planes));
        if (std::exchange(tiling.kept[2], divide_up(planes, runs)) == divide_up(planes, runs))
          continue;
        const Tiling assessed = assess(tiling, footprint, pass, grid, machine);
        if (assessed.cost < best.cost) best = assessed;
      }
      if (rows >= grid.size[1]) break;
    }
    if (columns >= grid.pitch) break;
  }
  return best;
}

int best_depth(const stencil::Footprint& footprint, const stencil::Grid& grid,
               const Machine& machine) {
  int best = 1;
  double least = INFINITY;
  for (const int depth : {1, 2, 3, 4, 6, 8, 11, 16}) {
    if (depth > Pass::deepest(footprint)) break;
    const double cost = best_tiling(footprint, Pass(footprint, depth), grid, machine).cost / depth;
    if (cost > least) break;
    least = cost;
    best = depth;
  }
  return best;
}

}  // namespace quell::cpu
