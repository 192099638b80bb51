#include "core/noise/interpolation.h"

#include <algorithm>
#include <map>

#include "core/base/selection.h"

namespace quell {
namespace {

constexpr Rings kDetail{0, 0, 1, 1, 1, 1, 1};

double detail_of(const NoisePatch& patch, Layer layer) {
  return energy_in(patch.energies[layer], kDetail);
}

double ranked(const std::vector<double>& values, Index tenths) {
  return value_at_rank(values, std::ssize(values) * tenths / 10);
}

}  // namespace

bool has_interpolated_slices(const std::vector<const NoisePatch*>& patches, int normal) {
  std::map<Index, std::vector<double>> by_slice;
  for (const NoisePatch* patch : patches) {
    Position at = patch->region.origin;
    by_slice[along(at, normal)].push_back(patch->bends[kAcrossSlices]);
  }
  std::vector<double> bends;
  bends.reserve(by_slice.size());
  for (const auto& [slice, own] : by_slice) bends.push_back(ranked(own, 7));
  // A picture that is smooth along the axis bends as little in every slice.
  const double least = ranked(bends, 1);
  return bends.size() >= 5 && least < 0.07 && ranked(bends, 9) > std::max(4 * least, 0.1);
}

bool has_averaged_frames(const std::vector<const NoisePatch*>& patches) {
  std::vector<double> bends(patches.size());
  std::ranges::transform(patches, bends.begin(),
                         [](const NoisePatch* patch) { return patch->bends[kAcrossFrames]; });
  return ranked(bends, 8) < 0.7;
}

double kept_across_all_slices(const LevelledPatches& sample) {
  std::vector<double> roughness(sample.patches.size());
  for (std::size_t i = 0; i < roughness.size(); ++i)
    roughness[i] = detail_of(*sample.patches[i], kPlain) / sample.variances[i];
  const double usual = ranked(roughness, 7);
  double plain = 0, across = 0;
  for (std::size_t i = 0; i < roughness.size(); ++i) {
    if (roughness[i] > usual) continue;
    plain += roughness[i];
    across += detail_of(*sample.patches[i], kAcrossSlices) / sample.variances[i];
  }
  return std::clamp(across / plain, 0.02, 1.0);
}

}  // namespace quell
