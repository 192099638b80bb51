#include "core/noise/patch_measurer.h"

#include <algorithm>
#include <cstring>

#include "core/base/wide_vectors.h"

namespace quell {
namespace {

constexpr int kArea = kPatchSide * kPatchSide;

/// One figure of each patch, and the outcome of comparing two.
using Lanes = double __attribute__((vector_size(kPatchLanes * sizeof(double))));
using Truths = decltype(Lanes{} < Lanes{});
using Floats = float __attribute__((vector_size(kPatchLanes * sizeof(float))));
using LaneSquare = Lanes[kPatchSide][kPatchSide];

QUELL_SHARED Lanes least(const Lanes& a, const Lanes& b) { return b < a ? b : a; }
QUELL_SHARED Lanes most(const Lanes& a, const Lanes& b) { return a < b ? b : a; }

template <class Vector>
QUELL_SHARED void transpose(Vector* rows) {
  const Vector a = __builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6),
               b = __builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7),
               c = __builtin_shufflevector(rows[2], rows[3], 0, 4, 2, 6),
               d = __builtin_shufflevector(rows[2], rows[3], 1, 5, 3, 7);
  rows[0] = __builtin_shufflevector(a, c, 0, 1, 4, 5);
  rows[1] = __builtin_shufflevector(b, d, 0, 1, 4, 5);
  rows[2] = __builtin_shufflevector(a, c, 2, 3, 6, 7);
  rows[3] = __builtin_shufflevector(b, d, 2, 3, 6, 7);
}

QUELL_SHARED void interleave(const Squares& squares, LaneSquare& values) {
  for (int y = 0; y < kPatchSide; ++y) {
    for (int x = 0; x < kPatchSide; x += kPatchLanes) {
      Lanes part[kPatchLanes];
      for (int lane = 0; lane < kPatchLanes; ++lane) {
        const double* from = &squares[lane][y][x];
        part[lane] = Lanes{from[0], from[1], from[2], from[3]};
      }
      transpose(part);
      for (int i = 0; i < kPatchLanes; ++i) values[y][x + i] = part[i];
    }
  }
}

/// Row by row, to each target that is not null.
QUELL_SHARED void separate(const LaneSquare& values,
                           const std::array<float*, kPatchLanes>& targets) {
  for (int first = 0; first < kArea; first += kPatchLanes) {
    Floats part[kPatchLanes];
    for (int i = 0; i < kPatchLanes; ++i)
      part[i] = __builtin_convertvector(values[first / kPatchSide][first % kPatchSide + i], Floats);
    transpose(part);
    for (int lane = 0; lane < kPatchLanes; ++lane) {
      if (targets[lane] != nullptr) std::memcpy(targets[lane] + first, &part[lane], sizeof(Floats));
    }
  }
}

QUELL_SHARED Truths has_constant_square(const LaneSquare& values, int width, int height) {
  Truths found{};
  for (int x = 0; x + 2 < width; ++x) {
    // Whether three samples equal those of the row above.
    Truths was_level{}, continued{};
    for (int y = 0; y < height; ++y) {
      const Lanes* row = &values[y][x];
      const Truths is_level = (row[0] == row[1]) & (row[0] == row[2]);
      const Truths continues = is_level & was_level & (row[0] == values[std::max(y - 1, 0)][x]);
      found |= continued & continues;
      was_level = is_level;
      continued = continues;
    }
  }
  return found;
}

QUELL_SHARED Truths has_run(const LaneSquare& values) {
  Truths found{};
  for (int i = 0; i < kPatchSide; ++i) {
    Truths along_row = ~Truths{}, along_column = along_row;
    for (int j = 1; j < kPatchSide; ++j) {
      along_row &= values[i][j] == values[i][0];
      along_column &= values[j][i] == values[0][i];
    }
    found |= along_row | along_column;
  }
  return found;
}

QUELL_SHARED Lanes peak_of(const LaneSquare& values) {
  Lanes peak{};
  for (int x = 1; x + 1 < kPatchSide; ++x) {
    // Of each sample's neighbours in its row, without the sample and then with it.
    Lanes low[kPatchSide], high[kPatchSide], all_low[kPatchSide], all_high[kPatchSide];
    for (int y = 0; y < kPatchSide; ++y) {
      low[y] = least(values[y][x - 1], values[y][x + 1]);
      high[y] = most(values[y][x - 1], values[y][x + 1]);
      all_low[y] = least(low[y], values[y][x]);
      all_high[y] = most(high[y], values[y][x]);
    }
    for (int y = 1; y + 1 < kPatchSide; ++y) {
      peak = most(peak, most(values[y][x] - most(most(all_high[y - 1], all_high[y + 1]), high[y]),
                             least(least(all_low[y - 1], all_low[y + 1]), low[y]) - values[y][x]));
    }
  }
  return peak;
}

/// Batcher's, for 16 values: the pairs to put in order.
constexpr auto kSortingNetwork = [] {
  std::array<std::pair<int, int>, 63> pairs;
  std::size_t count = 0;
  for (int run = 1; run < 16; run *= 2) {
    for (int gap = run; gap > 0; gap /= 2) {
      for (int i = 0; i + gap < 16; ++i) {
        const bool is_low = gap == run ? (i & gap) == 0 : (i & gap) != 0;
        if (is_low && i / (2 * run) == (i + gap) / (2 * run)) pairs[count++] = {i, i + gap};
      }
    }
  }
  return pairs;
}();

QUELL_SHARED Lanes usual_variance_of(const LaneSquare& values) {
  Lanes squares[16];
  for (int i = 0; i < 16; ++i) {
    const int y = i / 4 * 2, x = i % 4 * 2;
    const Lanes detail =
        (values[y][x] - values[y][x + 1]) - (values[y + 1][x] - values[y + 1][x + 1]);
    squares[i] = detail * detail / 4;
  }
#pragma GCC unroll 63
  for (const auto& [low, high] : kSortingNetwork) {
    const Lanes smaller = least(squares[low], squares[high]);
    squares[high] = most(squares[low], squares[high]);
    squares[low] = smaller;
  }
  // The eighth smallest is that share of a Gaussian's variance.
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

QUELL_SHARED void describe_whole(const Squares& squares, LaneSquare& values, const Lanes& lowest,
                                 const Lanes& highest, const PatchLanes& patches,
                                 Constants& constants) {
  const Lanes peak = peak_of(values), usual_variance = usual_variance_of(values);
  const Truths runs = has_run(values);
  for (auto& row : values) {
    for (Lanes& value : row) value = (value - lowest) / (highest - lowest);
  }
  std::array<float*, kPatchLanes> targets{};
  for (int lane = 0; lane < kPatchLanes; ++lane) {
    NoisePatch* const patch = patches[lane];
    if (patch == nullptr) continue;
    patch->peak = peak[lane];
    patch->usual_variance = usual_variance[lane];
    if (runs[lane] != 0) patch->run = tally_runs(squares[lane], constants);
    targets[lane] = patch->relative_values->data();
  }
  separate(values, targets);
}

QUELL_SHARED void describe_sized(const Squares& squares, int width, int height, PatchLanes& patches,
                                 Constants& constants) {
  LaneSquare values;
  interleave(squares, values);
  const double count = width * height;
  const Lanes first = values[0][0];
  Lanes lowest = first, highest = first, nearest_zero = most(first, -first), sum{};
  for (int y = 0; y < height; ++y) {
    Lanes row{};
    for (int x = 0; x < width; ++x) {
      const Lanes value = values[y][x];
      lowest = least(lowest, value);
      highest = most(highest, value);
      nearest_zero = least(nearest_zero, most(value, -value));
      row += value - first;
    }
    sum += row;
  }
  const Lanes mean = first + sum / count;
  Lanes cubes{};
  Truths at_highest{};
  for (int y = 0; y < height; ++y) {
    Lanes row{};
    for (int x = 0; x < width; ++x) {
      const Lanes deviation = values[y][x] - mean;
      row += deviation * deviation * deviation;
      at_highest -= values[y][x] == highest;
    }
    cubes += row;
  }
  const Truths partly_constant = has_constant_square(values, width, height);
  for (int lane = 0; lane < kPatchLanes; ++lane) {
    NoisePatch*& patch = patches[lane];
    if (patch != nullptr && lowest[lane] == highest[lane]) {
      constants[lowest[lane]].runs += width + height;
      patch = nullptr;
    }
    if (patch == nullptr) continue;
    patch->mean = mean[lane];
    patch->lowest = lowest[lane];
    patch->highest = highest[lane];
    patch->nearest_zero = nearest_zero[lane];
    patch->unit = (highest[lane] - lowest[lane]) * (highest[lane] - lowest[lane]);
    patch->partly_constant = partly_constant[lane] != 0;
    patch->at_highest = static_cast<int>(at_highest[lane]);
    patch->third_moment = cubes[lane] / count;
  }
  if (width * height == kArea) describe_whole(squares, values, lowest, highest, patches, constants);
}

QUELL_WIDE_VECTORS void describe_lanes(const Squares& squares, int width, int height,
                                       PatchLanes& patches, Constants& constants) {
  // Known sizes let the loops unroll.
  if (width * height == kArea) {
    describe_sized(squares, kPatchSide, kPatchSide, patches, constants);
  } else {
    describe_sized(squares, width, height, patches, constants);
  }
}

/// Transforms each row by `dct`, and leaves it as a column.
QUELL_SHARED void transform_rows(const LaneSquare& values, const Square& dct, LaneSquare& result) {
  for (int k = 0; k < kPatchSide; ++k) {
    Lanes sums[kPatchSide];
    for (int y = 0; y < kPatchSide; ++y) sums[y] = values[y][0] * dct[k][0];
    for (int x = 1; x < kPatchSide; ++x) {
      for (int y = 0; y < kPatchSide; ++y) sums[y] += values[y][x] * dct[k][x];
    }
    for (int y = 0; y < kPatchSide; ++y) result[k][y] = sums[y];
  }
}

QUELL_WIDE_VECTORS void transform_lanes(const PatchMeasurer& measurer, const Squares& squares,
                                        int layer, const PatchLanes& patches) {
  LaneSquare values, halfway;
  interleave(squares, values);
  // Without its offset the patch keeps every digit of its noise.
  const Lanes offset = values[0][0];
  for (auto& row : values) {
    for (Lanes& value : row) value -= offset;
  }
  transform_rows(values, measurer.rows_dct, halfway);
  transform_rows(halfway, measurer.columns_dct, values);
  values[0][0] = Lanes{};

  auto next = measurer.by_band.begin();
  for (const int parity : {0, 1}) {
    for (int ring = 0; ring < kRings; ++ring) {
      Lanes energy{};
      for (const auto end = next + static_cast<int>(measurer.band_sizes[parity][ring]); next < end;
           ++next) {
        const Lanes coefficient = values[*next / kPatchSide][*next % kPatchSide];
        energy += coefficient * coefficient;
      }
      for (int lane = 0; lane < kPatchLanes; ++lane) {
        if (patches[lane] != nullptr) patches[lane]->energies[layer][parity][ring] = energy[lane];
      }
    }
  }

  Lanes scale{};
  std::array<float*, kPatchLanes> targets{};
  for (int lane = 0; lane < kPatchLanes; ++lane) {
    if (patches[lane] == nullptr) continue;
    scale[lane] = 1 / patches[lane]->unit;
    targets[lane] = patches[lane]->relative_powers[layer].data();
  }
  for (auto& row : values) {
    for (Lanes& value : row) value = least(value * value * scale, Lanes{} + 1e30);
  }
  separate(values, targets);
}

}  // namespace

PatchMeasurer::PatchMeasurer(int patch_width, int patch_height)
    : width(patch_width),
      height(patch_height),
      rows_dct(dct_matrix(width)),
      columns_dct(dct_matrix(height)) {
  const bool is_whole = width * height == kArea;
  std::array<std::array<std::vector<int>, kRings>, 2> bands;
  for_each_coefficient([&](int u, int v, int ring) {
    if (u >= width || v >= height) return;
    const int own = is_whole ? ring : 2 * (u + v) > width + height - 2 ? 4 : 3;
    bands[(u + v) % 2][own].push_back(v * kPatchSide + u);
    ++band_sizes[(u + v) % 2][own];
  });
  for (const auto& rings : bands) {
    for (const std::vector<int>& band : rings) std::ranges::copy(band, back_inserter(by_band));
  }
}

void PatchMeasurer::describe(const Squares& values, PatchLanes& patches,
                             Constants& constants) const {
  describe_lanes(values, width, height, patches, constants);
}

void PatchMeasurer::transform(const Squares& values, int layer, const PatchLanes& patches) const {
  transform_lanes(*this, values, layer, patches);
}

}  // namespace quell
