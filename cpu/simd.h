#pragma once

#include <immintrin.h>

#include <cstring>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "core/base/portable.h"

namespace quell::cpu {

/// A vector of floats, with the functions that a method's maths may call.
template <class Arch>
struct Vec {
  using Batch = xsimd::batch<float, Arch>;
  using Mask = xsimd::batch_bool<float, Arch>;
  using Register = typename Batch::register_type;
  static constexpr int kLanes = Batch::size;
  static constexpr bool kIs512 = sizeof(Batch) == 64, kIs256 = sizeof(Batch) == 32;

  Batch lanes;

  Vec() = default;
  QUELL_SHARED Vec(float value) : lanes(value) {}
  QUELL_SHARED explicit Vec(Batch batch) : lanes(batch) {}

  QUELL_SHARED static Vec load(const float* from) { return Vec(Batch::load_unaligned(from)); }
  QUELL_SHARED void store(float* to) const { lanes.store_unaligned(to); }

  /// Writes past the caches, to an aligned address.
  QUELL_SHARED void stream(float* to) const {
    if constexpr (kIs512) {
      _mm512_stream_ps(to, lanes);
    } else if constexpr (kIs256) {
      _mm256_stream_ps(to, lanes);
    } else {
      _mm_stream_ps(to, lanes);
    }
  }

  /// Calls `lane(i)` for each lane.
  template <class Lane>
  QUELL_SHARED static Vec from(Lane lane) {
    float values[kLanes];
    for (int i = 0; i < kLanes; ++i) values[i] = lane(i);
    return Vec(Batch::load_unaligned(values));
  }

  /// Lane i of the result is lane `Pick(i)` of `a` followed by `b`.
  template <auto Pick>
  QUELL_SHARED static Vec shuffled(Vec a, Vec b) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return Vec(Batch(__builtin_shufflevector(Register(a.lanes), Register(b.lanes), Pick(I)...)));
    }(std::make_integer_sequence<int, kLanes>{});
  }

  /// Whether the compiler can tell that it holds `value`. A known vector's lanes are all alike.
  QUELL_SHARED bool is_known_as(float value) const {
    const float first = Register(lanes)[0];
    return __builtin_constant_p(first) != 0 && first == value;
  }

  QUELL_SHARED Vec operator-() const { return Vec(Batch(-Register(lanes))); }
  QUELL_SHARED friend Vec operator+(Vec a, Vec b) { return Vec(a.lanes + b.lanes); }
  QUELL_SHARED friend Vec operator-(Vec a, Vec b) { return Vec(a.lanes - b.lanes); }
  QUELL_SHARED friend Vec operator*(Vec a, Vec b) { return Vec(a.lanes * b.lanes); }
  QUELL_SHARED friend Mask operator<(Vec a, Vec b) { return a.lanes < b.lanes; }
  QUELL_SHARED friend Mask operator>(Vec a, Vec b) { return b.lanes < a.lanes; }
  QUELL_SHARED friend Vec select(Mask mask, Vec a, Vec b) {
    return Vec(xsimd::select(mask, a.lanes, b.lanes));
  }
  QUELL_SHARED friend Vec select(bool all, Vec a, Vec b) { return all ? a : b; }
  QUELL_SHARED friend Vec min(Vec a, Vec b) { return Vec(xsimd::min(a.lanes, b.lanes)); }
  QUELL_SHARED friend Vec max(Vec a, Vec b) { return Vec(xsimd::max(a.lanes, b.lanes)); }
  QUELL_SHARED friend Vec abs(Vec a) { return Vec(xsimd::abs(a.lanes)); }
  QUELL_SHARED friend Vec sqrt(Vec a) { return Vec(xsimd::sqrt(a.lanes)); }
  QUELL_SHARED friend Vec exp(Vec a) { return Vec(xsimd::exp(a.lanes)); }
  QUELL_SHARED friend Vec log1p(Vec a) { return Vec(xsimd::log1p(a.lanes)); }

  QUELL_SHARED friend Vec fma(Vec a, Vec b, Vec c) {
    // The compiler drops a factor of 1 from a product, but not from the intrinsic.
    if (a.is_known_as(1)) return c + b;
    if (a.is_known_as(-1)) return c - b;
    // xsimd 8 does not fuse this for AVX-512.
    if constexpr (kIs512) {
      return Vec(Batch(_mm512_fmadd_ps(a.lanes, b.lanes, c.lanes)));
    } else {
      return Vec(xsimd::fma(a.lanes, b.lanes, c.lanes));
    }
  }

  /// The processor's estimate, and one step of Newton's method.
  QUELL_SHARED friend Vec rsqrt(Vec a) {
    if constexpr (kIs512 || kIs256) {
      Vec y;
      if constexpr (kIs512) {
        y.lanes = _mm512_maskz_rsqrt14_ps(0xFFFF, a.lanes);
      } else {
        y.lanes = _mm256_rsqrt_ps(a.lanes);
      }
      return fma(fma(a * y, y, -1.0F), y * -0.5F, y);
    } else {
      return rcp(sqrt(a));
    }
  }

  QUELL_SHARED friend Vec exact_rcp(Vec a) { return Vec(Batch(1.0F) / a.lanes); }

  QUELL_SHARED friend Vec rcp(Vec a) {
    if constexpr (kIs512) {
      const Vec y(Batch(_mm512_maskz_rcp14_ps(0xFFFF, a.lanes)));
      return fma(fma(-a, y, 1.0F), y, y);
    } else {
      return exact_rcp(a);
    }
  }
};

}  // namespace quell::cpu
