#pragma once

#include "cpu/simd.h"

namespace quell::cpu {

/// The lanes of a Vec in double precision, for the terms and sums of a checkpoint.
template <class Arch>
struct Doubles {
  using Floats = Vec<Arch>;
  using Batch = xsimd::batch<double, Arch>;

  Batch low, high;

  Doubles() = default;
  QUELL_SHARED Doubles(Batch first, Batch second) : low(first), high(second) {}
  QUELL_SHARED Doubles(float value) : low(double{value}), high(low) {}
  QUELL_SHARED Doubles(Floats floats) {
    if constexpr (Floats::kIs512) {
      low = _mm512_cvtps_pd(_mm512_castps512_ps256(floats.lanes));
      high = _mm512_cvtps_pd(_mm512_extractf32x8_ps(floats.lanes, 1));
    } else if constexpr (Floats::kIs256) {
      low = _mm256_cvtps_pd(_mm256_castps256_ps128(floats.lanes));
      high = _mm256_cvtps_pd(_mm256_extractf128_ps(floats.lanes, 1));
    } else {
      low = _mm_cvtps_pd(floats.lanes);
      high = _mm_cvtps_pd(_mm_movehl_ps(floats.lanes, floats.lanes));
    }
  }

  /// Folds the lanes into one, from the first to the last.
  template <class Combine>
  QUELL_SHARED double reduced(Combine combine) const {
    double values[Floats::kLanes];
    low.store_unaligned(values);
    high.store_unaligned(values + Batch::size);
    for (int lane = 1; lane < Floats::kLanes; ++lane) values[0] = combine(values[0], values[lane]);
    return values[0];
  }

  /// The first `count` lanes of these, and the others of `rest`.
  QUELL_SHARED Doubles first(int count, Doubles rest) const {
    const Doubles lanes = Floats::from([](int lane) { return static_cast<float>(lane); });
    const Batch end(static_cast<double>(count));
    return {xsimd::select(lanes.low < end, low, rest.low),
            xsimd::select(lanes.high < end, high, rest.high)};
  }

  QUELL_SHARED friend Doubles operator+(Doubles a, Doubles b) {
    return {a.low + b.low, a.high + b.high};
  }
  QUELL_SHARED friend Doubles operator-(Doubles a, Doubles b) {
    return {a.low - b.low, a.high - b.high};
  }
  QUELL_SHARED friend Doubles operator*(Doubles a, Doubles b) {
    return {a.low * b.low, a.high * b.high};
  }
  QUELL_SHARED friend Doubles max(Doubles a, Doubles b) {
    return {xsimd::max(a.low, b.low), xsimd::max(a.high, b.high)};
  }
  QUELL_SHARED friend Doubles abs(Doubles a) { return {xsimd::abs(a.low), xsimd::abs(a.high)}; }
  QUELL_SHARED friend Doubles sqrt(Doubles a) { return {xsimd::sqrt(a.low), xsimd::sqrt(a.high)}; }

  /// xsimd 8 does not fuse this for AVX-512.
  QUELL_SHARED friend Doubles fma(Doubles a, Doubles b, Doubles c) {
    if constexpr (Floats::kIs512) {
      return {_mm512_fmadd_pd(a.low, b.low, c.low), _mm512_fmadd_pd(a.high, b.high, c.high)};
    } else {
      return {xsimd::fma(a.low, b.low, c.low), xsimd::fma(a.high, b.high, c.high)};
    }
  }
};

}  // namespace quell::cpu
