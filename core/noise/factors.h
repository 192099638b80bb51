#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "core/image/sample_cast.h"
#include "core/image/shape.h"

// The factors on σ for a voxel's place and frame, by the same rules on every device.
namespace quell {

QUELL_SHARED double mixed(double a, double b, double share) { return a + (b - a) * share; }

/// Straight lines through points whose `at` rises, and level beyond the ends.
QUELL_SHARED double between_knots(std::span<const double> at, std::span<const double> values,
                                  double x) {
  // nvcc compiles libstdc++ 12's upper_bound into a search that never advances. This one also has
  // no branch to mispredict.
  std::size_t above = 0;
  for (std::size_t left = at.size(); left > 1; left -= left / 2)
    above += x < at[above + left / 2] ? 0 : left / 2;
  above += x < at[above] ? 0 : 1;
  if (above == 0) return values.front();
  if (above == at.size()) return values.back();
  return mixed(values[above - 1], values[above], (x - at[above - 1]) / (at[above] - at[above - 1]));
}

/// Of a value in a user's map whose median is `sigma`.
QUELL_SHARED double factor_in_map(double value, double sigma) {
  const double least = 1e-3;
  return value > 0 && is_usable(value) ? std::clamp(value / sigma, least, 1 / least) : 1;
}

/// A model's lattice and its knots by frame, on an image of `sizes`. Either may be empty.
struct Factors {
  Shape sizes;
  std::array<int, 3> nodes{1, 1, 1};
  std::span<const double> by_place, frames, by_frame;
};

/// Goes along a row, from one span between two nodes to the next.
class RowFactors {
 public:
  QUELL_SHARED RowFactors(const Factors& factors, Index t, Index z, Index y)
      : factors_(factors),
        y_(y, factors.sizes.y, factors.nodes[1]),
        z_(z, factors.sizes.z, factors.nodes[2]),
        frame_(factors.frames.empty()
                   ? 1
                   : between_knots(factors.frames, factors.by_frame,
                                   static_cast<double>(factors.sizes.t > 1 ? t : z))),
        spans_(std::max(factors.nodes[0] - 1, 1)),
        last_(std::max<Index>(factors.sizes.x - 1, 1)),
        step_(static_cast<double>(spans_) / static_cast<double>(last_)) {}

  /// Turns to the span that holds `x`, and returns where it ends.
  QUELL_SHARED Index enter(Index x) {
    span_ = static_cast<int>(std::min(x * spans_ / last_, spans_ - 1));
    left_ = node(span_);
    right_ = node(std::min(span_ + 1, factors_.nodes[0] - 1));
    return end_ = span_ + 1 == spans_ ? factors_.sizes.x : divide_up((span_ + 1) * last_, spans_);
  }
  QUELL_SHARED double within_span(Index x) const {
    return mixed(left_, right_, static_cast<double>(x) * step_ - span_);
  }
  /// `x` must not fall from one call to the next.
  QUELL_SHARED double operator()(Index x) {
    if (x >= end_) enter(x);
    return within_span(x);
  }

 private:
  /// Where a voxel lies between two nodes.
  struct Between {
    int below = 0, above = 0;
    double share = 0;

    QUELL_SHARED Between(Index voxel, Index length, int nodes) {
      if (nodes == 1) return;
      const double place = static_cast<double>(voxel) * (nodes - 1) /
                           static_cast<double>(std::max<Index>(length - 1, 1));
      below = std::min(static_cast<int>(place), nodes - 2);
      above = below + 1;
      share = place - below;
    }
  };

  QUELL_SHARED double node(int column) const {
    if (factors_.by_place.empty()) return frame_;
    const Index width = factors_.nodes[0], height = factors_.nodes[1];
    const auto in_plane = [&](int plane) {
      const double* values = &factors_.by_place[plane * height * width + column];
      return mixed(values[y_.below * width], values[y_.above * width], y_.share);
    };
    return frame_ * mixed(in_plane(z_.below), in_plane(z_.above), z_.share);
  }

  const Factors& factors_;
  Between y_, z_;
  double frame_;
  Index spans_, last_;
  double step_;
  int span_ = 0;
  Index end_ = 0;
  double left_ = 1, right_ = 1;
};

}  // namespace quell
