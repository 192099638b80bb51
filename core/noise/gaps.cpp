#include "core/noise/gaps.h"

#include <algorithm>

namespace quell {
namespace {

constexpr Index kRun = kRunReach + 1;

/// Marks the runs of `flags` along a step of 1 or of a row, within each of `lines` of `length`.
void mark_runs(const Gaps& flags, Index step, Index lines, Index length, Gaps& gaps) {
  Gaps starts(std::max<Index>(length - kRunReach * step, 0));
  const Index count = std::ssize(starts);
  for (Index first = 0; first < lines * length && count > 0; first += length) {
    std::copy_n(&flags[first], count, starts.begin());
    std::uint8_t* __restrict start = starts.data();
    for (Index k = 1; k < kRun; ++k) {
      const std::uint8_t* flag = &flags[first + k * step];
      for (Index i = 0; i < count; ++i) start[i] &= flag[i];
    }
    for (Index k = 0; k < kRun; ++k) {
      std::uint8_t* gap = &gaps[first + k * step];
      for (Index i = 0; i < count; ++i) gap[i] |= start[i];
    }
  }
}

/// The gaps that have data within kMirrored voxels along x or y.
Gaps rim_of(const Gaps& gaps, Index width) {
  const Index count = std::ssize(gaps);
  Gaps deep = gaps;
  std::uint8_t* __restrict inside = deep.data();
  const std::uint8_t* gap = gaps.data();
  for (Index k = 1; k <= kMirrored; ++k) {
    // Along x this runs over the rows' ends, which only adds a few voxels to look at.
    for (const Index step : {k, k * width}) {
      for (Index i = step; i < count; ++i) inside[i] &= gap[i - step];
      for (Index i = step; i < count; ++i) inside[i - step] &= gap[i];
    }
  }
  for (Index i = 0; i < count; ++i) inside[i] ^= gap[i];
  return deep;
}

}  // namespace

void mark_background(std::span<const double> plane, Index width, const Background& background,
                     Gaps& gaps) {
  const Index count = std::ssize(plane);
  Gaps flags(background.only_in_runs ? count : 0);
  std::uint8_t* __restrict marks = background.only_in_runs ? flags.data() : gaps.data();
  const double lowest = background.lowest, highest = background.highest;
  for (Index i = 0; i < count; ++i)
    marks[i] |= static_cast<int>(plane[i] >= lowest) & static_cast<int>(plane[i] <= highest);
  if (!background.only_in_runs) return;
  mark_runs(flags, 1, count / width, width, gaps);
  mark_runs(flags, width, 1, count, gaps);
}

void fill_gaps(std::span<double> plane, Index width, const Gaps& gaps, double far) {
  const Index count = std::ssize(plane), height = count / width;
  const auto data_at = [&](Index x, Index y) -> double {
    const bool is_data = x >= 0 && x < width && y >= 0 && y < height && gaps[y * width + x] == 0;
    return is_data ? plane[y * width + x] : NAN;
  };
  for (Index i = 0; i < count; ++i) plane[i] = gaps[i] != 0 ? far : plane[i];
  const Gaps rim = rim_of(gaps, width);
  for (auto at = std::ranges::find(rim, 1); at != rim.end(); at = std::find(at + 1, rim.end(), 1)) {
    const Index i = at - rim.begin();
    plane[i] = mirrored_into_gap(i % width, i / width, far, data_at);
  }
}

}  // namespace quell
