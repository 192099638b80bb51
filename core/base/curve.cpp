#include "core/base/curve.h"

#include <cmath>

namespace quell {
namespace {

constexpr int kSteps = 1024;

}  // namespace

Curve curve_through(const std::vector<double>& x, const std::vector<double>& y,
                    std::vector<double>& table) {
  table.assign(kSteps + 1, y.front());
  Curve curve{.first = x.front(), .values = table};
  if (!(x.back() > curve.first)) return curve;
  curve.steps_per_unit = kSteps / (x.back() - curve.first);
  std::size_t above = 1;
  for (int step = 0; step <= kSteps; ++step) {
    const double at = curve.first + step / curve.steps_per_unit;
    while (above + 1 < x.size() && x[above] <= at) ++above;
    const double width = x[above] - x[above - 1];
    table[step] = std::lerp(y[above - 1], y[above], width > 0 ? (at - x[above - 1]) / width : 1);
  }
  return curve;
}

}  // namespace quell
