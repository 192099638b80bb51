#include "core/noise/patches.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "core/base/host_limits.h"
#include "core/base/host_memory.h"
#include "core/image/sample_cast.h"

namespace quell {
namespace {

constexpr Index kFewestPlanes = 16, kMostFramesSeen = 64;
/// Bounds the time that a file takes to decode.
constexpr Index kMostSamplesRead = Index{40} << 20;
/// With fewer patches than this, they overlap.
constexpr Index kEnoughPatches = 1024;
constexpr Index kPatchesPerTask = 64;

using Constants = std::map<double, ConstantValue>;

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
    for (int x = 1; x + 1 < kPatchSide; ++x) {
      low[y][x] = std::min(values[y][x - 1], values[y][x + 1]);
      high[y][x] = std::max(values[y][x - 1], values[y][x + 1]);
      all_low[y][x] = std::min(low[y][x], values[y][x]);
      all_high[y][x] = std::max(high[y][x], values[y][x]);
    }
  }
  double peak = 0;
  for (int y = 1; y + 1 < kPatchSide; ++y) {
    for (int x = 1; x + 1 < kPatchSide; ++x) {
      const double least = std::min(std::min(all_low[y - 1][x], all_low[y + 1][x]), low[y][x]),
                   most = std::max(std::max(all_high[y - 1][x], all_high[y + 1][x]), high[y][x]);
      peak = std::max(peak, std::max(values[y][x] - most, least - values[y][x]));
    }
  }
  return peak;
}

double usual_variance_of(const Square& values) {
  std::array<double, 16> squares;
  for (int i = 0; i < 16; ++i) {
    const int y = i / 4 * 2, x = i % 4 * 2;
    const double detail =
        (values[y][x] - values[y][x + 1]) - (values[y + 1][x] - values[y + 1][x + 1]);
    squares[i] = detail * detail / 4;
  }
  // The eighth smallest. Counting has no branch to mispredict, and so is quicker than selecting.
  double eighth = 0;
  for (const double square : squares) {
    const auto below = std::ranges::count_if(squares, [&](double other) { return other < square; });
    eighth = std::max(eighth, below <= 7 ? square : 0);
  }
  // That rank's share of a Gaussian's variance.
  return eighth / 0.42;
}

void add_scaled(Square& sum, double weight, const Square& values) {
  for (int y = 0; y < kPatchSide; ++y) {
    for (int x = 0; x < kPatchSide; ++x) sum[y][x] += weight * values[y][x];
  }
}

/// The sum of squares of the finest differences.
double finest_detail(const Square& values) {
  double sum = 0;
  for (int y = 0; y < kPatchSide; y += 2) {
    for (int x = 0; x + 1 < kPatchSide; ++x) {
      const double detail =
          (values[y][x] - values[y][x + 1]) - (values[y + 1][x] - values[y + 1][x + 1]);
      sum += detail * detail;
    }
  }
  return sum;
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

/// Takes patches from planes of one orientation.
class PatchSampler {
 public:
  PatchSampler(const Source& source, const Region& region, const Orientation& orientation,
               PatchSample& sample)
      : source_(source),
        region_(region),
        orientation_(orientation),
        sample_(sample),
        width_(orientation.width(region.size)),
        height_(orientation.height(region.size)),
        rows_dct_(transposed(dct_matrix(width_))),
        columns_dct_(dct_matrix(height_)) {
    const bool is_whole = width_ == kPatchSide && height_ == kPatchSide;
    const auto span = [&](Index length) {
      return is_whole && length > 1 ? static_cast<int>(std::min<Index>(length, 3)) : 0;
    };
    sample_.orientation = orientation;
    sample_.spans = {1, span(along(region.size, orientation.normal)), span(region.size.t)};
    sample_.band_sizes = {};
    for_each_coefficient([&](int u, int v, int ring) {
      if (u >= width_ || v >= height_) return;
      rings_[v][u] = is_whole ? ring : 2 * (u + v) > width_ + height_ - 2 ? 4 : 3;
      ++sample_.band_sizes[(u + v) % 2][rings_[v][u]];
    });
  }

  void run(Index count) {
    const Shape& size = region_.size;
    const Index depth = along(size, orientation_.normal), planes = size.t * depth;
    const bool overlaps = sample_.has_whole_patches() &&
                          planes * PatchGrid::most_patches(size, orientation_, kPatchSide) <
                              std::min(count / 3, kEnoughPatches);
    const Index stride = overlaps ? kPatchSide / 2 : kPatchSide;
    const Index most = PatchGrid::most_patches(size, orientation_, stride);
    sample_.overlap = static_cast<double>(most) /
                      static_cast<double>(PatchGrid::most_patches(size, orientation_, kPatchSide));
    const Index reads = 1 + std::max(sample_.spans[1] - 1, 0) + std::max(sample_.spans[2] - 1, 0);
    const Index affordable = std::max<Index>(kMostSamplesRead / (size.count() / planes * reads), 2);
    const Index taken =
        std::min({planes, affordable,
                  std::max({kFewestPlanes, size.t <= kMostFramesSeen ? size.t : 0, count / most})});
    for (Index i = 0; i < taken; ++i) {
      // Uneven steps do not keep in time with slices that were interpolated.
      const Index step = planes / taken, number = i * planes / taken + (step / 2 + i % 3) % step;
      Region plane = region_;
      plane.size.t = along(plane.size, orientation_.normal) = 1;
      plane.origin.t = number / depth;
      // Even steps through a series could meet the same slice of every frame.
      along(plane.origin, orientation_.normal) +=
          size.t == 1 || taken == planes ? number % depth : (i * 618 + 309) % 1000 * depth / 1000;
      PatchGrid(plane, orientation_, std::max<Index>(count / taken, 1), stride, i)
          .for_each_part(
              [&](const Region& part, const std::vector<Region>& patches) { take(part, patches); });
    }
  }

 private:
  /// One plane of a layer's difference.
  struct Term {
    Position step;
    /// In the second difference, and in the first.
    double weight = 0, slope_weight = 0;
    std::optional<MemoryRegion> window;
  };

  std::vector<Term> terms_of(int layer, Region part) const {
    const int span = sample_.spans[layer];
    const auto place = [&](Position& at) -> Index& {
      return layer == kAcrossFrames ? at.t : along(at, orientation_.normal);
    };
    Position within = part.origin - region_.origin;
    const Index length =
        layer == kAcrossFrames ? region_.size.t : along(region_.size, orientation_.normal);
    const Index first = std::clamp<Index>(place(within) - 1, 0, length - span) - place(within);
    std::vector<Term> terms(span);
    for (int i = 0; i < span; ++i) {
      place(terms[i].step) = first + i;
      terms[i].weight = (i == 1 ? 1 - span : 1) / std::sqrt(span * (span - 1));
      terms[i].slope_weight = (i - 1) / std::numbers::sqrt2;
      if (first + i != 0)
        terms[i].window.emplace(source_, Region{part.origin + terms[i].step, part.size});
    }
    return terms;
  }

  void take(const Region& part, const std::vector<Region>& patches) {
    const MemoryRegion window(source_, part);
    const std::array terms{terms_of(kAcrossSlices, part), terms_of(kAcrossFrames, part)};
    const Index count = std::ssize(patches), first = std::ssize(sample_.patches);
    sample_.visited += count;
    sample_.patches.resize(first + count);
    std::vector<Constants> constants(divide_up(count, kPatchesPerTask));
#pragma omp parallel for schedule(static, kPatchesPerTask) \
    num_threads(default_threads()) if (count > 2 * kPatchesPerTask)
    for (Index i = 0; i < count; ++i) {
      const Region& region = patches[i];
      NoisePatch& patch = sample_.patches[first + i];
      std::array<Square, kLayers> layers{gather(window, region, orientation_)};
      if (!is_data(layers[kPlain]) ||
          !describe(region, layers[kPlain], patch, constants[i / kPatchesPerTask]))
        continue;
      for (const int layer : {kAcrossSlices, kAcrossFrames})
        take_difference(terms[layer - 1], layer, layers, patch);
      for (int layer = 0; layer < kLayers; ++layer) {
        if (sample_.spans[layer] > 0) transform(layers[layer], layer, patch);
      }
    }
    const auto unused = std::ranges::remove_if(
        std::span(sample_.patches).subspan(first),
        [](const NoisePatch& patch) { return patch.lowest == patch.highest; });
    sample_.patches.resize(sample_.patches.size() - unused.size());
    for (const NoisePatch& patch : std::span(sample_.patches).subspan(first))
      sample_.has_fractions |= patch.highest != std::rint(patch.highest);
    for (const Constants& found : constants) {
      for (const auto& [value, tally] : found) sample_.constants[value] += tally;
    }
  }

  void take_difference(const std::vector<Term>& terms, int layer,
                       std::array<Square, kLayers>& layers, NoisePatch& patch) const {
    const auto [origin, size] = patch.region;
    Square slope{};
    for (const Term& term : terms) {
      const Square other = term.window
                               ? gather(*term.window, {origin + term.step, size}, orientation_)
                               : layers[kPlain];
      // Beside a plane with no data, the patch stands for its own difference.
      if (!is_data(other)) {
        layers[layer] = layers[kPlain];
        return;
      }
      add_scaled(layers[layer], term.weight, other);
      add_scaled(slope, term.slope_weight, other);
    }
    if (terms.size() < 3) return;
    const double bending = finest_detail(layers[layer]), sloping = finest_detail(slope);
    if (sloping > 0) {
      patch.bends[layer] = bending / sloping;
    } else if (bending < 1e-9 * finest_detail(layers[kPlain])) {
      patch.bends[layer] = 0;
    }
  }

  bool is_data(const Square& values) const {
    bool usable = true;
    for (const auto& row : values) {
      for (const double value : row) usable &= is_usable(value);
    }
    for (const auto& [lowest, highest] : source_.info().fill_ranges) {
      for (int i = 0; i < width_ * height_; ++i) {
        const double value = values[i / width_][i % width_];
        usable &= value < lowest || value > highest;
      }
    }
    return usable;
  }

  /// False for a constant patch, which is left as it is.
  bool describe(const Region& region, const Square& values, NoisePatch& patch,
                Constants& constants) const {
    const auto for_each_value = [&](auto visit) {
      for (int y = 0; y < height_; ++y) {
        for (int x = 0; x < width_; ++x) visit(values[y][x]);
      }
    };
    double lowest = kFillValue, highest = -kFillValue, nearest_zero = kFillValue, sum = 0;
    for_each_value([&](double value) {
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
      nearest_zero = std::min(nearest_zero, std::fabs(value));
      sum += value - values[0][0];
    });
    if (lowest == highest) {
      constants[lowest].runs += width_ + height_;
      return false;
    }
    patch.region = region;
    patch.mean = values[0][0] + sum / (width_ * height_);
    patch.lowest = lowest;
    patch.highest = highest;
    patch.nearest_zero = nearest_zero;
    patch.unit = (highest - lowest) * (highest - lowest);
    patch.partly_constant = has_constant_square(values, width_, height_);
    for_each_value([&](double value) {
      patch.at_highest += static_cast<int>(value == highest);
      patch.third_moment += (value - patch.mean) * (value - patch.mean) * (value - patch.mean);
    });
    patch.third_moment /= width_ * height_;
    if (sample_.has_whole_patches()) {
      patch.peak = peak_of(values);
      patch.usual_variance = usual_variance_of(values);
      patch.run = tally_runs(values, constants);
      float* relative = patch.relative_values.data();
      for_each_value([&](double value) {
        *relative++ = static_cast<float>((value - lowest) / (highest - lowest));
      });
    }
    return true;
  }

  void transform(Square values, int layer, NoisePatch& patch) const {
    // Without its offset the patch keeps every digit of its noise.
    const double offset = values[0][0], scale = 1 / patch.unit;
    for (auto& row : values) {
      for (double& value : row) value -= offset;
    }
    Square spectrum = product(columns_dct_, product(values, rows_dct_));
    spectrum[0][0] = 0;
    for (int v = 0; v < kPatchSide; ++v) {
      for (int u = 0; u < kPatchSide; ++u) {
        const double power = spectrum[v][u] * spectrum[v][u];
        patch.energies[layer][(u + v) % 2][rings_[v][u]] += power;
        patch.relative_powers[layer][v][u] = static_cast<float>(std::min(power * scale, 1e30));
      }
    }
  }

  const Source& source_;
  Region region_;
  Orientation orientation_;
  PatchSample& sample_;
  int width_, height_;
  Square rows_dct_, columns_dct_;
  std::array<std::array<int, kPatchSide>, kPatchSide> rings_{};
};

PatchSample sample_region(const Source& source, const Region& region, Index count) {
  PatchSample sample;
  sample.patches.reserve(std::min(count + count / 8, region.size.count() / 4));
  prefer_huge_pages(sample.patches.data(),
                    static_cast<Index>(sample.patches.capacity() * sizeof(NoisePatch)));
  const std::vector<Orientation> orientations = orientations_for(region.size);
  for (const Orientation& orientation : orientations)
    PatchSampler(source, region, orientation, sample).run(count);
  sample.overlap *= static_cast<double>(orientations.size());
  return sample;
}

}  // namespace

PatchSample sample_patches(const Source& source, Region within, Index channel, Index count) {
  within.origin.t = 0;
  within.size.t = source.info().sizes.t;
  within.origin.c = channel;
  within.size.c = 1;
  PatchSample sample = sample_region(source, within, count);
  // A small object in a constant background may have been missed.
  const Index varying = std::ssize(sample.patches);
  if (8 * varying < count && within.size.count() > 128 * sample.visited)
    sample = sample_region(source, within, count * (64 * varying < count ? 8 : 4));
  return sample;
}

}  // namespace quell
