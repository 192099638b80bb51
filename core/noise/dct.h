#pragma once

#include <array>

// The 8 × 8 cosine transform that the noise is measured in, and its rings of equal frequency.
namespace quell {

constexpr int kPatchSide = 8;
/// Samples as [y][x], or coefficients as [v][u].
using Square = std::array<std::array<double, kPatchSide>, kPatchSide>;

/// The orthonormal DCT-II of `length` samples, as [frequency][sample], padded with zeros.
Square dct_matrix(int length);
Square transposed(const Square& square);

/// Ring 0 holds shading, and stripes along either axis. The last holds the finest detail.
constexpr int kRings = 7;
using Rings = std::array<double, kRings>;

constexpr int ring_by_frequency(int u, int v) {
  constexpr std::array kOuterSquares{2, 6, 13, 26, 42, 64};
  int ring = 0;
  while (ring + 1 < kRings && u * u + v * v > kOuterSquares[ring]) ++ring;
  return ring;
}

/// Of any coefficient but the mean.
constexpr int ring_of(int u, int v) {
  return u * v == 0 && u + v > 2 ? 0 : ring_by_frequency(u, v);
}

/// Calls `visit(u, v, ring)` for every coefficient but the mean.
template <class Visit>
constexpr void for_each_coefficient(Visit visit) {
  for (int i = 1; i < kPatchSide * kPatchSide; ++i)
    visit(i % kPatchSide, i / kPatchSide, ring_of(i % kPatchSide, i / kPatchSide));
}

/// By the parity of u + v, and by ring. Whatever the noise's correlation, coefficients of unlike
/// parity are independent. So patches can be chosen by one parity and measured by the other, and
/// the choice does not bias the measure (after Ponomarenko et al. 2007, Colom and Buades 2013).
using Bands = std::array<Rings, 2>;

constexpr Bands kBandSizes = [] {
  Bands sizes{};
  for_each_coefficient([&](int u, int v, int ring) { ++sizes[(u + v) % 2][ring]; });
  return sizes;
}();

Rings ring_means(const Square& powers);
/// Σ a · b
inline double dot(const Rings& a, const Rings& b) {
  double sum = 0;
  for (int ring = 0; ring < kRings; ++ring) sum += a[ring] * b[ring];
  return sum;
}

}  // namespace quell
