#pragma once

#include <string_view>

#include "gpu/march_plan.h"

namespace quell::gpu {

/// The shapes that are compiled for one scheme, deepest first and ending at a depth of 1.
struct Shapes {
  Shape each[4];

  constexpr int count() const {
    int count = 0;
    for (const Shape& shape : each) count += shape.depth > 0 ? 1 : 0;
    return count;
  }
};

struct Tuning {
  std::string_view method;
  int axes = 0;
  Shapes shapes;
  /// For a method whose number of constant fields varies; 0 matches any.
  int constants = 0;
};

// clang-format off
/// Each shape is {depth, width, height, lanes, rows, prefetch, unroll, blocks}.
inline constexpr Tuning kTunings[]{
    {"fgp_tv", 2, {{{4}, {1}}}},
    {"fgp_tv", 3, {{{4, 4, 1, 8, 32}, {1, 4, 1, 8, 16}}}},
};
// clang-format on

/// A method that has not been tuned runs one iteration in each pass.
template <class Scheme>
constexpr Shapes shapes_for(std::string_view method) {
  if constexpr (stencil::Marches<Scheme>) {
    for (const Tuning& tuning : kTunings) {
      const bool fits = tuning.constants == 0 || tuning.constants == Scheme::kCounts.constants;
      if (tuning.method == method && tuning.axes == Scheme::kAxes && fits) return tuning.shapes;
    }
  }
  return {{Scheme::kAxes == 2 ? Shape{1} : Shape{1, 4, 1, 8, 16, 1}}};
}

}  // namespace quell::gpu
