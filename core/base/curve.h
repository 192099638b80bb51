#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/base/portable.h"

namespace quell {

/// Straight lines between values at equal steps, and level beyond the ends.
struct Curve {
  double first = 0, steps_per_unit = 0;
  std::span<const double> values;

  QUELL_SHARED double operator()(double x) const {
    const auto last = static_cast<double>(values.size() - 1);
    const double place = std::min(std::max(0.0, (x - first) * steps_per_unit), last);
    const auto below = static_cast<int>(std::min(place, last - 1));
    return values[below] + (values[below + 1] - values[below]) * (place - below);
  }
};

/// Through the given points, whose `x` must not fall. `table` gets the values, and must outlive it.
Curve curve_through(const std::vector<double>& x, const std::vector<double>& y,
                    std::vector<double>& table);

}  // namespace quell
