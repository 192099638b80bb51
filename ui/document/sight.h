#pragma once

#include <functional>

#include "ui/document/picture.h"

namespace quell::ui {

/// A region that is one sample thick, and how finely it is needed.
struct Sight {
  Region region;
  /// One voxel in so many.
  Shape step;
  /// Of the pane that it fills. Empty for one that is only measured.
  std::optional<Plane> plane;

  bool operator==(const Sight&) const = default;
};

Plane plane_of(const Region& thin);

/// With a sample for every pixel at least. `pixels_per_voxel` is along x, y and z.
Sight sight_of(const Region& region, const std::array<double, 3>& pixels_per_voxel);

/// Calls `between_reads` often, which may throw to give up.
Patch read_sight(const Source& source, const Sight& sight,
                 const std::function<void()>& between_reads);

}  // namespace quell::ui
