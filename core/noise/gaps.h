#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/image/sample_cast.h"
#include "core/noise/model.h"

// The voxels of a plane that hold no data.
namespace quell {

/// One for each voxel: 1 where there is no data, and else 0.
using Gaps = std::vector<std::uint8_t>;

/// How far from a voxel mark_background() and fill_gaps() look.
constexpr Index kRunReach = 3, kFillReach = 7;
/// A gap takes values from the data within so many voxels of it.
constexpr Index kMirrored = (kFillReach + 1) / 2;

void mark_background(std::span<const double> plane, Index width, const Background& background,
                     Gaps& gaps);

/// Mirrors the data into the gaps, so that their rim is no edge to a method. Further in, they take
/// the value `far`.
void fill_gaps(std::span<double> plane, Index width, const Gaps& gaps, double far);

/// The same for one voxel. `data_at(x, y)` is unusable where there is no data.
template <class DataAt>
QUELL_SHARED double mirrored_into_gap(Index x, Index y, double far, DataAt data_at) {
  for (Index k = 1; k <= kMirrored; ++k) {
    for (Index side = 0; side < 4; ++side) {
      const Index sign = side % 2 * 2 - 1, dx = side < 2 ? sign : 0, dy = sign - dx;
      const double nearest = data_at(x + k * dx, y + k * dy);
      if (!is_usable(nearest)) continue;
      const double image = data_at(x + (2 * k - 1) * dx, y + (2 * k - 1) * dy);
      return is_usable(image) ? image : nearest;
    }
  }
  return far;
}

}  // namespace quell
