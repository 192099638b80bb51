#include "core/noise/patches.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "core/base/host_limits.h"
#include "core/base/host_memory.h"
#include "core/base/wide_vectors.h"
#include "core/image/sample_cast.h"
#include "core/noise/patch_measurer.h"

namespace quell {
namespace {

constexpr Index kFewestPlanes = 16, kMostFramesSeen = 64;
/// Bounds the time that a file takes to decode.
constexpr Index kMostSamplesRead = Index{40} << 20;
/// With fewer patches than this, they overlap.
constexpr Index kEnoughPatches = 1024;
constexpr Index kPatchesPerTask = 64;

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

QUELL_WIDE_VECTORS bool is_all_usable(const Square& values) {
  Index unusable = 0;
  for (const auto& row : values) {
#pragma omp simd reduction(+ : unusable)
    for (int x = 0; x < kPatchSide; ++x) unusable += is_usable(row[x]) ? 0 : 1;
  }
  return unusable == 0;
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
        measurer_(width_, height_) {
    const bool is_whole = width_ == kPatchSide && height_ == kPatchSide;
    const auto span = [&](Index length) {
      return is_whole && length > 1 ? static_cast<int>(std::min<Index>(length, 3)) : 0;
    };
    sample_.orientation = orientation;
    sample_.spans = {1, span(along(region.size, orientation.normal)), span(region.size.t)};
    sample_.band_sizes = measurer_.band_sizes;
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

  /// What a part's patches are read from.
  struct Windows {
    MemoryRegion plain;
    /// Across slices, and across frames.
    std::array<std::vector<Term>, 2> terms;
  };

  void take(const Region& part, const std::vector<Region>& regions) {
    const Windows windows{{source_, part},
                          {terms_of(kAcrossSlices, part), terms_of(kAcrossFrames, part)}};
    const Index count = std::ssize(regions), first = std::ssize(sample_.patches);
    sample_.visited += count;
    add_patches(regions);
    std::vector<Constants> constants(divide_up(count, kPatchesPerTask));
#pragma omp parallel for schedule(static, kPatchesPerTask / kPatchLanes) \
    num_threads(default_threads()) if (count > 2 * kPatchesPerTask)
    for (Index i = 0; i < count; i += kPatchLanes) {
      measure(
          windows,
          std::span(sample_.patches).subspan(first + i, std::min<Index>(kPatchLanes, count - i)),
          constants[i / kPatchesPerTask]);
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

  void add_patches(const std::vector<Region>& regions) {
    const Index count = std::ssize(regions);
    const Index layers = sample_.spans[kAcrossFrames] > 0   ? 3
                         : sample_.spans[kAcrossSlices] > 0 ? 2
                                                            : 1;
    const Index each = (1 + layers) * Index{sizeof(FloatSquare)} + layers * Index{sizeof(Bands)};
    auto* values = reinterpret_cast<FloatSquare*>(
        sample_.bulk.emplace_back(allocate_host(count * each)).get());
    FloatSquare* powers = values + count;
    auto* energies = reinterpret_cast<Bands*>(powers + count * layers);
    for (Index i = 0; i < count; ++i) {
      sample_.patches.push_back({.region = regions[i],
                                 .relative_values = values + i,
                                 .relative_powers = powers + i * layers,
                                 .energies = energies + i * layers});
    }
  }

  void measure(const Windows& windows, std::span<NoisePatch> patches, Constants& constants) const {
    Squares plain, difference;
    PatchLanes lanes{};
    for (int lane = 0; lane < kPatchLanes; ++lane) {
      const bool is_idle = lane >= std::ssize(patches);
      plain[lane] = is_idle ? Square{} : gather(windows.plain, patches[lane].region, orientation_);
      if (!is_idle && is_data(plain[lane])) lanes[lane] = &patches[lane];
    }
    measurer_.describe(plain, lanes, constants);
    if (lanes == PatchLanes{}) return;
    measurer_.transform(plain, kPlain, lanes);
    for (const int layer : {kAcrossSlices, kAcrossFrames}) {
      const std::vector<Term>& terms = windows.terms[layer - 1];
      if (terms.empty()) continue;
      for (int lane = 0; lane < kPatchLanes; ++lane) {
        difference[lane] = lanes[lane] != nullptr
                               ? difference_of(terms, layer, plain[lane], *lanes[lane])
                               : Square{};
      }
      measurer_.transform(difference, layer, lanes);
    }
  }

  /// Also notes how the patch bends.
  Square difference_of(const std::vector<Term>& terms, int layer, const Square& plain,
                       NoisePatch& patch) const {
    const auto [origin, size] = patch.region;
    Square slope{}, difference{};
    for (const Term& term : terms) {
      const Square other =
          term.window ? gather(*term.window, {origin + term.step, size}, orientation_) : plain;
      // Beside a plane with no data, the patch stands for its own difference.
      if (!is_data(other)) return plain;
      add_scaled(difference, term.weight, other);
      add_scaled(slope, term.slope_weight, other);
    }
    if (terms.size() < 3) return difference;
    const double bending = finest_detail(difference), sloping = finest_detail(slope);
    if (sloping > 0) {
      patch.bends[layer] = bending / sloping;
    } else if (bending < 1e-9 * finest_detail(plain)) {
      patch.bends[layer] = 0;
    }
    return difference;
  }

  bool is_data(const Square& values) const {
    bool usable = is_all_usable(values);
    for (const auto& [lowest, highest] : source_.info().fill_ranges) {
      for (int i = 0; i < width_ * height_; ++i) {
        const double value = values[i / width_][i % width_];
        usable &= value < lowest || value > highest;
      }
    }
    return usable;
  }

  const Source& source_;
  Region region_;
  Orientation orientation_;
  PatchSample& sample_;
  int width_, height_;
  PatchMeasurer measurer_;
};

PatchSample sample_region(const Source& source, const Region& region, Index count) {
  PatchSample sample;
  sample.patches.reserve(std::min(count + count / 8, region.size.count() / 4));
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
