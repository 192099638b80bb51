#include "core/noise/dct.h"

#include <cmath>
#include <numbers>

namespace quell {

Square dct_matrix(int length) {
  Square matrix{};
  for (int k = 0; k < length; ++k) {
    for (int i = 0; i < length; ++i) {
      matrix[k][i] = std::sqrt((k == 0 ? 1.0 : 2.0) / length) *
                     std::cos(std::numbers::pi * k * (i + 0.5) / length);
    }
  }
  return matrix;
}

Square transposed(const Square& square) {
  Square result;
  for (int i = 0; i < kPatchSide; ++i) {
    for (int j = 0; j < kPatchSide; ++j) result[j][i] = square[i][j];
  }
  return result;
}

Rings ring_means(const Square& powers) {
  Rings means{};
  for_each_coefficient([&](int u, int v, int ring) {
    means[ring] += powers[v][u] / (kBandSizes[0][ring] + kBandSizes[1][ring]);
  });
  return means;
}

}  // namespace quell
