#include "ui/document/measure.h"

#include <algorithm>
#include <cmath>

#include "core/sample_cast.h"

namespace quell::ui {

Region Selection::region(const Position& cursor) const {
  Region box{cursor};
  const std::array axes{axes_of(plane).across, axes_of(plane).down};
  for (int i = 0; i < 2; ++i) {
    along(box.origin, axes[i]) = std::min(from[i], to[i]);
    along(box.size, axes[i]) = std::abs(to[i] - from[i]) + 1;
  }
  return box;
}

std::vector<Position> voxels_along(const Selection& line, const Position& cursor) {
  const Index across = line.to[0] - line.from[0], down = line.to[1] - line.from[1];
  const Index steps = std::max(std::abs(across), std::abs(down));
  std::vector<Position> voxels(steps + 1, cursor);
  for (Index i = 0; i <= steps; ++i) {
    const double share = steps == 0 ? 0 : static_cast<double>(i) / steps;
    along(voxels[i], axes_of(line.plane).across) = line.from[0] + std::llround(share * across);
    along(voxels[i], axes_of(line.plane).down) = line.from[1] + std::llround(share * down);
  }
  return voxels;
}

Statistics statistics_of(const Picture& picture, Plane plane, const Region& region) {
  std::vector<float> values = sample(picture, grid_over(plane, region, region.size.count()));
  std::erase_if(values, [](float value) { return !is_usable(value); });
  double sum = 0, squares = 0;
  for (const float value : values) sum += value;
  const double mean = sum / values.size();
  for (const float value : values) squares += (value - mean) * (value - mean);
  return {std::ssize(values), mean,
          std::sqrt(squares / std::max<Index>(1, std::ssize(values) - 1))};
}

}  // namespace quell::ui
