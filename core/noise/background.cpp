#include "core/noise/background.h"

#include <algorithm>
#include <cmath>

#include "core/base/selection.h"

namespace quell {
namespace {

constexpr std::size_t kMostBackgrounds = 3;

/// Photons, and noise below one step, lie scattered in such a value. A mask has a smooth border.
bool is_data(const ConstantValue& value) { return 20 * value.islands > value.borders; }

/// Resampling leaves ripples in a background of zeros, which fade through many powers of ten.
bool has_ripples(const std::vector<NoisePatch>& patches, double tolerance) {
  Index faint = 0, fainter = 0;
  for (const NoisePatch& patch : patches) {
    const double most = std::max(patch.highest, -patch.lowest);
    faint += static_cast<Index>(most < tolerance && most > 1e-2 * tolerance);
    fainter += static_cast<Index>(most < 1e-4 * tolerance);
  }
  return 200 * std::min(faint, fainter) > std::ssize(patches);
}

/// A ten-thousandth of the brighter patches' level.
double ripple_tolerance(const std::vector<NoisePatch>& patches) {
  std::vector<double> levels(patches.size());
  std::ranges::transform(patches, levels.begin(),
                         [](const NoisePatch& patch) { return std::fabs(patch.mean); });
  const double bright = value_at_rank(levels, std::ssize(levels) * 49 / 50);
  return std::ldexp(1.0, std::ilogb(std::max(bright, 1e-300)) - 13);
}

/// The commonest values that fill areas or lines.
std::vector<Background> constant_areas(const PatchSample& sample) {
  std::vector<std::pair<double, ConstantValue>> values;
  for (const auto& [value, found] : sample.constants) {
    if (found.runs >= std::max<Index>(8, sample.visited / 100) && !is_data(found))
      values.emplace_back(value, found);
  }
  std::ranges::stable_sort(values, {}, [](const auto& one) { return -one.second.runs; });
  std::vector<Background> backgrounds;
  for (std::size_t i = 0; i < std::min(values.size(), kMostBackgrounds); ++i)
    backgrounds.push_back({values[i].first, values[i].first});
  return backgrounds;
}

/// Whether the energy is spread over all frequencies, as it is for noise and is not for edges.
bool looks_white(const PatchSample& sample) {
  std::array<double, 2> energy{}, count{};
  const int first_high = sample.has_whole_patches() ? 2 : 4;
  for (const int parity : {0, 1}) {
    for (int ring = 0; ring < kRings; ++ring) {
      const int half = ring >= first_high ? 1 : 0;
      count[half] += sample.band_sizes[parity][ring];
      for (const NoisePatch& patch : sample.patches)
        energy[half] += patch.energies[kPlain][parity][ring];
    }
  }
  return energy[0] * count[1] <= 3 * energy[1] * count[0];
}

/// Its fine detail lies on a sharp edge or a thin line: not all over it, nor in single photons.
bool is_on_edge(const NoisePatch* patch) {
  constexpr Rings kFine{0, 0, 0, 0, 0, 1, 1};
  const Bands& energies = patch->energies[kPlain];
  const double fine = (dot(energies[0], kFine) + dot(energies[1], kFine)) /
                      (dot(kBandSizes[0], kFine) + dot(kBandSizes[1], kFine));
  return fine > 5 * patch->usual_variance && patch->unit > 100 * patch->usual_variance &&
         patch->peak < 0.3 * (patch->highest - patch->lowest);
}

/// Single photons and steps of rounding leave much of a patch constant, as an edge does.
bool looks_like_counts(const std::vector<const NoisePatch*>& patches) {
  return 4 * std::ranges::count_if(patches,
                                   [](const NoisePatch* patch) {
                                     return patch->usual_variance == 0 &&
                                            patch->peak > 0.3 * (patch->highest - patch->lowest);
                                   }) >
         std::ssize(patches);
}

template <class Condition>
void drop_if_enough_remain(std::vector<const NoisePatch*>& patches, Condition condition) {
  if (8 * std::ranges::count_if(patches, condition) < 7 * std::ssize(patches))
    std::erase_if(patches, condition);
}

}  // namespace

SortedSample sort_out_background(const PatchSample& sample) {
  if (sample.patches.empty()) return {};
  SortedSample sorted{constant_areas(sample)};
  const double tolerance = ripple_tolerance(sample.patches);
  const bool ripples = has_ripples(sample.patches, tolerance);
  if (ripples) {
    std::erase_if(sorted.backgrounds,
                  [&](const Background& one) { return std::fabs(one.lowest) <= tolerance; });
    sorted.backgrounds.push_back({-tolerance, tolerance});
  }

  const auto is_scattered_in = [&](double value) {
    const auto found = sample.constants.find(value);
    return found != sample.constants.end() && is_data(found->second);
  };
  double highest = sample.patches.front().highest;
  for (const NoisePatch& patch : sample.patches) {
    highest = std::max(highest, patch.highest);
    const bool meets_background =
        (ripples && patch.nearest_zero <= tolerance) ||
        (patch.run && !is_scattered_in(*patch.run)) ||
        (patch.partly_constant && !patch.run && !is_scattered_in(patch.lowest) &&
         !is_scattered_in(std::rint(patch.mean)));
    if (!meets_background) sorted.patches.push_back(&patch);
  }
  // What is left of a drawing is its finest corners. It has no noise, and so no background.
  if (8 * sorted.patches.size() <= sample.patches.size() && !ripples) {
    sorted = {};
    if (!looks_white(sample)) return sorted;
    for (const NoisePatch& patch : sample.patches) sorted.patches.push_back(&patch);
  }
  drop_if_enough_remain(sorted.patches, [&](const NoisePatch* patch) {
    return patch->highest == highest && patch->at_highest > 3;
  });

  if (sample.has_whole_patches() && !looks_like_counts(sorted.patches)) {
    std::erase_if(sorted.patches, is_on_edge);
    const auto areas = std::ranges::count_if(sample.constants, [](const auto& value) {
      return value.second.runs >= 8 && !is_data(value.second);
    });
    const bool is_drawing = static_cast<std::size_t>(areas) > kMostBackgrounds &&
                            4 * sorted.patches.size() < sample.patches.size();
    if (sorted.patches.empty() || is_drawing) return {};
  }

  for (Background& background : sorted.backgrounds) {
    const auto spanning = std::ranges::count_if(sorted.patches, [&](const NoisePatch* patch) {
      return patch->lowest <= background.lowest && background.highest <= patch->highest;
    });
    background.only_in_runs = !sample.has_fractions && 100 * spanning > std::ssize(sorted.patches);
  }
  return sorted;
}

}  // namespace quell
