#pragma once

#include <cmath>

#include "core/methods/common.h"

// The operators of the convex methods. Link weights carry both the spacing and the border, so
// −divergence is the exact adjoint of gradient.
namespace quell::stencil {

enum Norm { kIso, kAniso, kNormCount };

template <class At>
QUELL_SHARED constexpr Vector<At> read_vector(const At& at, int first_field) {
  Vector<At> vector;
  for (int a = 0; a < At::kAxes; ++a) vector[a] = at(first_field + a);
  return vector;
}

template <class At>
QUELL_SHARED constexpr void set_vector(const At& at, int first_field, const Vector<At>& vector) {
  for (int a = 0; a < At::kAxes; ++a) at.set(first_field + a, vector[a]);
}

/// `value(offset)` gives the scalar field.
template <class At, class Scalar>
QUELL_SHARED constexpr Vector<At> gradient_of(const At& at, Scalar value) {
  const auto here = value(Offset{});
  Vector<At> slope;
  QUELL_UNROLL
  for (int a = 0; a < At::kAxes; ++a) slope[a] = at.weight_ahead(a) * (value(ahead(a)) - here);
  return slope;
}

template <class At>
QUELL_SHARED constexpr Vector<At> gradient(const At& at, int field) {
  return gradient_of(at, [&](const Offset& offset) { return at(field, offset); });
}

/// start + step·∇field
template <class At>
QUELL_SHARED constexpr Vector<At> ascend(const At& at, Vector<At> start, float step, int field) {
  for (int a = 0; a < At::kAxes; ++a) {
    start[a] = fma(at.weight_ahead(a) * step, at(field, ahead(a)) - at(field), start[a]);
  }
  return start;
}

/// `component(axis, offset)` gives the vector field.
template <class At, class Component>
QUELL_SHARED constexpr auto divergence_of(const At& at, Component component) {
  typename At::V sum = at.weight_ahead(0) * component(0, Offset{});
  QUELL_UNROLL
  for (int a = 0; a < At::kAxes; ++a) {
    if (a > 0) sum = fma(at.weight_ahead(a), component(a, Offset{}), sum);
    sum = fma(-at.weight_behind(a), component(a, behind(a)), sum);
  }
  return sum;
}

template <class At>
QUELL_SHARED constexpr auto divergence(const At& at, int first_field) {
  return divergence_of(at,
                       [&](int a, const Offset& offset) { return at(first_field + a, offset); });
}

template <class V, std::size_t N>
QUELL_SHARED constexpr V dot(const std::array<V, N>& a, const std::array<V, N>& b,
                             Like<V> sum = 0.0F) {
  for (std::size_t i = 0; i < N; ++i) sum = fma(a[i], b[i], sum);
  return sum;
}

/// The factor that brings a vector of this squared length, which is above 0, within `radius`.
template <class V>
QUELL_SHARED constexpr V shrinkage(V squared_length, float radius) {
#ifdef __CUDA_ARCH__
  // Saturation comes free with the multiplication.
  if constexpr (std::is_same_v<V, float>) return __saturatef(rsqrt(squared_length) * radius);
#endif
  return min(rsqrt(squared_length) * radius, 1.0F);
}

/// The nearest point of the dual ball.
template <int Norm, class V, std::size_t N>
QUELL_SHARED constexpr std::array<V, N> project(std::array<V, N> p, float radius) {
  if constexpr (Norm == kIso) {
    const V factor = shrinkage(dot(p, p, kTiny), radius);
    for (std::size_t i = 0; i < N; ++i) p[i] = p[i] * factor;
  } else {
    for (std::size_t i = 0; i < N; ++i) p[i] = min(max(p[i], -radius), radius);
  }
  return p;
}

template <int Norm, class V, std::size_t N>
QUELL_SHARED constexpr V length(const std::array<V, N>& vector) {
  if constexpr (Norm == kIso) {
    return sqrt(dot(vector, vector));
  } else {
    V sum = abs(vector[0]);
    for (std::size_t i = 1; i < N; ++i) sum = sum + abs(vector[i]);
    return sum;
  }
}

template <class Wide, class V, std::size_t N>
QUELL_SHARED constexpr std::array<Wide, N> widened(const std::array<V, N>& vector) {
  std::array<Wide, N> wide;
  for (std::size_t i = 0; i < N; ++i) wide[i] = vector[i];
  return wide;
}

/// One voxel of a total-variation problem, as a checkpoint sees it.
template <class At>
struct TvSample {
  typename At::V u, previous_u;
  /// f + div p
  typename At::V dual_image;
  Vector<At> slope, p;
};

template <int Norm, class At, class V>
QUELL_SHARED constexpr void tally_tv(const At& at, const TvSample<At>& sample, float lambda,
                                     float floor, Tally<V>& tally) {
  const V f = at(0), u = sample.u;
  const V distance = sample.u - sample.dual_image,
          clipped = max(sample.dual_image, floor) - sample.dual_image;
  const auto slope = widened<V>(sample.slope);
  const V penalty = length<Norm>(slope) * lambda;
  tally.add_sample(u, f, sample.u - sample.previous_u, at.centre(0));
  tally.energy = tally.energy + fma((u - f) * (u - f), 0.5F, penalty);
  tally.gap = tally.gap + fma((distance - clipped) * (distance + clipped), 0.5F,
                              penalty - dot(slope, widened<V>(sample.p)));
}

/// Fast gradient projection (Beck and Teboulle), as fgp-tv, fgp-dtv and tnv run it.
struct FgpCoefficients {
  float radius, floor, step, momentum;
  /// With these the previous p follows from p and r, so no field has to remember it.
  float recall, inverse_momentum;

  static FgpCoefficients at(const Problem& problem, float radius, float floor, int k, double& t) {
    if (k == 0) t = 1;
    const double next = (1 + std::sqrt(1 + 4 * t * t)) / 2, momentum = (t - 1) / next;
    t = next;
    return {radius,
            floor,
            static_cast<float>(0.25 / weight_sum(problem.weights)),
            static_cast<float>(momentum),
            k == 0 ? 0.0F : 1.0F,
            k == 0 ? 0.0F : static_cast<float>(1 / momentum)};
  }

  template <class At>
  QUELL_SHARED constexpr void accept(const At& at, int p_field, int r_field,
                                     const Vector<At>& p) const {
    for (int a = 0; a < At::kAxes; ++a) {
      at.set(r_field + a, fma(p[a] - at(p_field + a), momentum, p[a]));
      at.set(p_field + a, p[a]);
    }
  }

  template <class V>
  QUELL_SHARED constexpr V previous_p(V p, V r) const {
    return fma(p - r, inverse_momentum, p * recall);
  }
};

/// The start of a scheme whose state is all zeros.
template <int First, int Count>
struct StartAtZero {
  template <class At, class Coefficients>
  QUELL_SHARED static void apply(const At& at, const Coefficients& /*k*/) {
    for (int i = 0; i < Count; ++i) at.set(First + i, 0.0F);
  }
};

}  // namespace quell::stencil
