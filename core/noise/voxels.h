#pragma once

#include <array>

#include "core/image/values.h"
#include "core/noise/factors.h"
#include "core/noise/gaps.h"
#include "core/noise/transform.h"

// Following a noise model voxel by voxel, as a GPU does. It gives the bits that TreatedSource and
// RestoringSink give, which work on bands of rows.
namespace quell {

/// A row is shared by so many lanes, which take its voxels in turn. Its sums are folded in halves.
constexpr int kRowLanes = 32;

/// The photons that a row lost, and the claims on them.
using RowSums = std::array<double, 2>;

/// Stored values on the device.
struct StoredVoxels {
  const std::byte* samples = nullptr;
  Encoding encoding;
  /// Of an image that has one frame for all, after which it repeats.
  Index count = 0;

  QUELL_SHARED double operator[](Index i) const {
    const Index own = i < count ? i : i % count;
    const double stored = with_type(encoding.dtype, [&](auto zero) {
      return widen(reinterpret_cast<const decltype(zero)*>(samples)[own]);
    });
    return stored * encoding.scaling.slope + encoding.scaling.intercept;
  }
};

/// One channel's model, with its tables on the device.
struct VoxelModel {
  Transform transform;
  Factors factors;
  std::span<const Background> backgrounds;
  /// Whether the factors are divided out of the image, around `centre`.
  bool by_place = false;
  double centre = 0;
  /// The median of a user's map, and the value deep in a gap.
  double sigma = 0, far = 0;
  double most_claim = 0;
  bool nonneg = false;
};

/// A part of one channel. All pointers are to the device.
struct NoiseCall {
  VoxelModel model;
  /// `wide` is the part with a margin along x and y.
  Region part, wide;
  /// These hold `wide`. They have no samples where they are not needed.
  StoredVoxels input, mask, map;
  std::uint8_t* gaps = nullptr;
  /// The solver's values on the part.
  float* even = nullptr;
  /// For each row and each plane of the part, where photons are given back.
  RowSums* row_sums = nullptr;
  double* shares = nullptr;
  std::byte* result = nullptr;
  Encoding encoding;

  QUELL_SHARED Index planes() const { return part.size.t * part.size.z; }
};

/// One row of a call's part, or of `wide`. Coordinates are the whole image's.
class NoiseRow {
 public:
  QUELL_SHARED NoiseRow(const NoiseCall& call, const Region& region, Index row)
      : call_(call),
        model_(call.model),
        row_(row),
        plane_(row / region.size.y),
        y_(region.origin.y + row % region.size.y) {}

  /// For a row of `wide`.
  QUELL_SHARED void mark_gaps(int lane) const {
    const Index first = call_.wide.origin.x;
    for (Index x = first + lane; x < first + call_.wide.size.x; x += kRowLanes) {
      const Index i = index(x, y_);
      bool is_gap = is_masked(call_.mask, i) || is_masked(call_.map, i);
      for (const Background& background : model_.backgrounds) {
        is_gap = is_gap || (holds(background, x, y_) &&
                            (!background.only_in_runs || is_in_run(background, x, 1, 0) ||
                             is_in_run(background, x, 0, 1)));
      }
      call_.gaps[i] = is_gap ? 1 : 0;
    }
  }

  QUELL_SHARED void even_out(int lane) const {
    RowFactors factors = factors_of(y_);
    for (Index i = lane; i < call_.part.size.x; i += kRowLanes) {
      const Index x = call_.part.origin.x + i;
      call_.even[row_ * call_.part.size.x + i] =
          static_cast<float>(is_gap(x, y_) ? filled(x) : evened(x, y_, factors));
    }
  }

  QUELL_SHARED RowSums lost_photons(int lane) const {
    RowFactors factors = factors_of(y_);
    RowSums sums{};
    for (Index i = lane; i < call_.part.size.x; i += kRowLanes) {
      const Index x = call_.part.origin.x + i;
      const double value = untreated(i, factors);
      if (is_gap(x, y_) || !is_usable(value)) continue;
      sums[0] += call_.input[index(x, y_)] - value;
      sums[1] += claim(value);
    }
    return sums;
  }

  QUELL_SHARED Losses restore(int lane) const {
    RowFactors factors = factors_of(y_);
    const double share = call_.shares != nullptr ? call_.shares[plane_] : 0;
    const double floor = model_.nonneg ? 0 : -kFillValue;
    Losses losses;
    for (Index i = lane; i < call_.part.size.x; i += kRowLanes) {
      const Index x = call_.part.origin.x + i;
      double value = untreated(i, factors);
      if (call_.shares != nullptr || model_.nonneg)
        value = if_usable(value, std::max(value + share * claim(value), floor));
      store(is_gap(x, y_) ? call_.input[index(x, y_)] : value, i, losses);
    }
    return losses;
  }

 private:
  QUELL_SHARED Index index(Index x, Index y) const {
    const Region& wide = call_.wide;
    return (plane_ * wide.size.y + y - wide.origin.y) * wide.size.x + x - wide.origin.x;
  }

  QUELL_SHARED bool is_inside(Index x, Index y) const {
    const Region& wide = call_.wide;
    return x >= wide.origin.x && x < wide.origin.x + wide.size.x && y >= wide.origin.y &&
           y < wide.origin.y + wide.size.y;
  }

  QUELL_SHARED static bool is_masked(const StoredVoxels& image, Index i) {
    return image.samples != nullptr && (image[i] == 0 || !is_usable(image[i]));
  }

  QUELL_SHARED bool holds(const Background& background, Index x, Index y) const {
    if (!is_inside(x, y)) return false;
    const double value = call_.input[index(x, y)];
    return value >= background.lowest && value <= background.highest;
  }

  QUELL_SHARED bool is_in_run(const Background& background, Index x, Index dx, Index dy) const {
    Index others = 0;
    for (Index side = -1; side <= 1; side += 2) {
      for (Index k = side; others < kRunReach && holds(background, x + k * dx, y_ + k * dy);
           k += side)
        ++others;
    }
    return others == kRunReach;
  }

  QUELL_SHARED bool is_gap(Index x, Index y) const {
    return call_.gaps != nullptr && call_.gaps[index(x, y)] != 0;
  }

  QUELL_SHARED RowFactors factors_of(Index y) const {
    const Region& part = call_.part;
    return {model_.factors, part.origin.t + plane_ / part.size.z,
            part.origin.z + plane_ % part.size.z, y};
  }

  QUELL_SHARED double factor(Index x, Index y, RowFactors& factors) const {
    return call_.map.samples != nullptr ? factor_in_map(call_.map[index(x, y)], model_.sigma)
                                        : factors(x);
  }

  QUELL_SHARED double evened(Index x, Index y, RowFactors& factors) const {
    const double value = model_.transform.forward(call_.input[index(x, y)]);
    if (!model_.by_place) return value;
    return without_factor(value, model_.centre, factor(x, y, factors));
  }

  QUELL_SHARED double filled(Index x) const {
    return mirrored_into_gap(x, y_, model_.far, [this](Index u, Index v) -> double {
      if (!is_inside(u, v) || is_gap(u, v)) return NAN;
      RowFactors factors = factors_of(v);
      return evened(u, v, factors);
    });
  }

  QUELL_SHARED double untreated(Index i, RowFactors& factors) const {
    // Adding 0 drops the sign of a zero, as reading a stored value does.
    double value = call_.even[row_ * call_.part.size.x + i] + 0.0;
    if (model_.by_place)
      value = with_factor(value, model_.centre, factor(call_.part.origin.x + i, y_, factors));
    return model_.transform.inverse(value);
  }

  QUELL_SHARED double claim(double value) const {
    return std::min(model_.transform.photon_variance(value), model_.most_claim);
  }

  QUELL_SHARED void store(double value, Index i, Losses& losses) const {
    const Scaling& scaling = call_.encoding.scaling;
    with_type(call_.encoding.dtype, [&](auto zero) {
      using T = decltype(zero);
      if (sizeof(T) < sizeof(float)) value = if_usable(value, static_cast<float>(value));
      if (scaling.slope != 1 || scaling.intercept != 0)
        value = (value + 0.0 - scaling.intercept) / scaling.slope;
      bool clipped = false;
      reinterpret_cast<T*>(call_.result)[row_ * call_.part.size.x + i] = narrow<T>(value, clipped);
      losses.clipped += clipped ? 1 : 0;
      losses.not_a_number += std::is_integral_v<T> && std::isnan(value) ? 1 : 0;
    });
  }

  const NoiseCall& call_;
  const VoxelModel& model_;
  Index row_, plane_, y_;
};

/// What is due for each unit of claim, in a plane whose rows have these sums.
QUELL_SHARED double share_of_photons(std::span<const RowSums> rows) {
  double lost = 0, claims = 0;
  for (const RowSums& row : rows) {
    lost += row[0];
    claims += row[1];
  }
  return claims > 0 ? lost / claims : 0;
}

/// As a warp folds them.
inline RowSums folded(std::array<RowSums, kRowLanes> lanes) {
  for (int half = kRowLanes / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane)
      lanes[lane] = {lanes[lane][0] + lanes[lane + half][0],
                     lanes[lane][1] + lanes[lane + half][1]};
  }
  return lanes[0];
}

}  // namespace quell
