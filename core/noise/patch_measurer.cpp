#include "core/noise/patch_measurer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace quell {
namespace {

// A survey spends most of its time here, so the loops run along whole rows, which become vectors.
using Row = Square::value_type;

/// Combines a figure of every sample: down each column, and then across.
template <class Figure, class Combine>
double fold(Figure figure, Combine combine) {
  Row columns;
  for (int x = 0; x < kPatchSide; ++x) columns[x] = figure(0, x);
  for (int y = 1; y < kPatchSide; ++y) {
#pragma omp simd
    for (int x = 0; x < kPatchSide; ++x) columns[x] = combine(columns[x], figure(y, x));
  }
  return std::accumulate(columns.begin() + 1, columns.end(), columns[0], combine);
}

constexpr auto kLeast = [](double a, double b) { return b < a ? b : a; };
constexpr auto kMost = [](double a, double b) { return a < b ? b : a; };

bool has_constant_square(const Square& values, int width, int height) {
  for (int y = 0; y + 2 < height; ++y) {
    for (int x = 0; x + 2 < width; ++x) {
      const auto same = [&](int i) { return values[y + i / 3][x + i % 3] == values[y][x]; };
      int i = 8;
      while (i > 0 && same(i)) --i;
      if (i == 0) return true;
    }
  }
  return false;
}

double peak_of(const Square& values) {
  // Of each sample's neighbours in its row, without the sample and then with it.
  Square low, high, all_low, all_high;
  for (int y = 0; y < kPatchSide; ++y) {
#pragma omp simd
    for (int x = 0; x < kPatchSide - 2; ++x) {
      low[y][x] = kLeast(values[y][x], values[y][x + 2]);
      high[y][x] = kMost(values[y][x], values[y][x + 2]);
      all_low[y][x] = kLeast(low[y][x], values[y][x + 1]);
      all_high[y][x] = kMost(high[y][x], values[y][x + 1]);
    }
  }
  Row peaks{};
  for (int y = 1; y + 1 < kPatchSide; ++y) {
#pragma omp simd
    for (int x = 0; x < kPatchSide - 2; ++x) {
      const double least = kLeast(kLeast(all_low[y - 1][x], all_low[y + 1][x]), low[y][x]),
                   most = kMost(kMost(all_high[y - 1][x], all_high[y + 1][x]), high[y][x]);
      peaks[x] = kMost(peaks[x], kMost(values[y][x + 1] - most, least - values[y][x + 1]));
    }
  }
  return std::ranges::max(peaks);
}

double usual_variance_of(const Square& values) {
  std::array<double, 16> squares;
  for (int i = 0; i < 16; ++i) {
    const int y = i / 4 * 2, x = i % 4 * 2;
    const double detail =
        (values[y][x] - values[y][x + 1]) - (values[y + 1][x] - values[y + 1][x + 1]);
    squares[i] = detail * detail / 4;
  }
  // The eighth smallest, by Batcher's sorting network, which has no branch to mispredict.
  const auto order = [&](int low, int high) {
    const double least = kLeast(squares[low], squares[high]);
    squares[high] = kMost(squares[low], squares[high]);
    squares[low] = least;
  };
#pragma GCC unroll 4
  for (int run = 1; run < 16; run *= 2) {
#pragma GCC unroll 4
    for (int gap = run; gap > 0; gap /= 2) {
#pragma GCC unroll 16
      for (int i = 0; i < 16; ++i) {
        const bool is_low = gap == run ? (i & gap) == 0 : (i & gap) != 0;
        if (is_low && i + gap < 16 && i / (2 * run) == (i + gap) / (2 * run)) order(i, i + gap);
      }
    }
  }
  // That rank's share of a Gaussian's variance.
  return squares[7] / 0.42;
}

/// Notes the rows and columns that hold one value, and how that value meets the others.
std::optional<double> tally_runs(const Square& values, Constants& constants) {
  std::optional<double> run;
  for (int i = 0; i < kPatchSide; ++i) {
    int along_row = 1, along_column = 1;
    while (along_row < kPatchSide && values[i][along_row] == values[i][0]) ++along_row;
    while (along_column < kPatchSide && values[along_column][i] == values[0][i]) ++along_column;
    if (along_row == kPatchSide) ++constants[run.emplace(values[i][0])].runs;
    if (along_column == kPatchSide) ++constants[run.emplace(values[0][i])].runs;
  }
  if (!run) return run;
  ConstantValue& constant = constants[*run];
  const auto has = [&](int y, int x) { return static_cast<int>(values[y][x] == *run); };
  for (int y = 1; y + 1 < kPatchSide; ++y) {
    for (int x = 1; x + 1 < kPatchSide; ++x) {
      if (has(y, x) != 0) continue;
      const int around = has(y - 1, x) + has(y + 1, x) + has(y, x - 1) + has(y, x + 1);
      constant.borders += around;
      constant.islands += static_cast<Index>(around >= 3);
    }
  }
  return run;
}

}  // namespace

PatchMeasurer::PatchMeasurer(int width, int height)
    : width_(width),
      height_(height),
      rows_dct_(transposed(dct_matrix(width))),
      columns_dct_(dct_matrix(height)) {
  for (int y = 0; y < height; ++y) std::fill_n(inside_[y].begin(), width, 1);
  const bool is_whole = width == kPatchSide && height == kPatchSide;
  std::array<std::array<std::vector<int>, kRings>, 2> bands;
  for_each_coefficient([&](int u, int v, int ring) {
    if (u >= width || v >= height) return;
    const int own = is_whole ? ring : 2 * (u + v) > width + height - 2 ? 4 : 3;
    bands[(u + v) % 2][own].push_back(v * kPatchSide + u);
    ++band_sizes_[(u + v) % 2][own];
  });
  for (const auto& rings : bands) {
    for (const std::vector<int>& band : rings) std::ranges::copy(band, back_inserter(by_band_));
  }
}

bool PatchMeasurer::describe(const Square& values, NoisePatch& patch, Constants& constants) const {
  const double first = values[0][0], count = width_ * height_;
  const auto at = [&](int y, int x) { return inside_[y][x] != 0 ? values[y][x] : first; };
  const double lowest = fold(at, kLeast), highest = fold(at, kMost);
  if (lowest == highest) {
    constants[lowest].runs += width_ + height_;
    return false;
  }
  const auto sum = [&](auto term) {
    return fold([&](int y, int x) { return inside_[y][x] * term(values[y][x]); }, std::plus());
  };
  const double mean = first + sum([&](double value) { return value - first; }) / count;
  patch.mean = mean;
  patch.lowest = lowest;
  patch.highest = highest;
  patch.nearest_zero =
      lowest >= 0 ? lowest : fold([&](int y, int x) { return std::fabs(at(y, x)); }, kLeast);
  patch.unit = (highest - lowest) * (highest - lowest);
  patch.partly_constant = has_constant_square(values, width_, height_);
  patch.at_highest =
      static_cast<int>(sum([&](double value) { return value == highest ? 1.0 : 0.0; }));
  patch.third_moment =
      sum([&](double value) { return (value - mean) * (value - mean) * (value - mean); }) / count;
  if (width_ < kPatchSide || height_ < kPatchSide) return true;
  patch.peak = peak_of(values);
  patch.usual_variance = usual_variance_of(values);
  patch.run = tally_runs(values, constants);
  for (int y = 0; y < kPatchSide; ++y) {
#pragma omp simd
    for (int x = 0; x < kPatchSide; ++x)
      patch.relative_values[y * kPatchSide + x] =
          static_cast<float>((values[y][x] - lowest) / (highest - lowest));
  }
  return true;
}

void PatchMeasurer::transform(const Square& values, int layer, NoisePatch& patch) const {
  // Without its offset the patch keeps every digit of its noise.
  const double offset = values[0][0], scale = 1 / patch.unit;
  Square centred;
  for (int y = 0; y < kPatchSide; ++y) {
#pragma omp simd
    for (int x = 0; x < kPatchSide; ++x) centred[y][x] = values[y][x] - offset;
  }
  Square powers = product(columns_dct_, product(centred, rows_dct_));
  powers[0][0] = 0;
  for (int v = 0; v < kPatchSide; ++v) {
#pragma omp simd
    for (int u = 0; u < kPatchSide; ++u) {
      powers[v][u] *= powers[v][u];
      patch.relative_powers[layer][v][u] = static_cast<float>(kLeast(powers[v][u] * scale, 1e30));
    }
  }
  auto next = by_band_.begin();
  for (const int parity : {0, 1}) {
    for (int ring = 0; ring < kRings; ++ring) {
      double energy = 0;
      for (const auto end = next + static_cast<int>(band_sizes_[parity][ring]); next < end; ++next)
        energy += powers[*next / kPatchSide][*next % kPatchSide];
      patch.energies[layer][parity][ring] = energy;
    }
  }
}

}  // namespace quell
