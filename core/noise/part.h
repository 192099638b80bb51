#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/image/memory_region.h"
#include "core/noise/gaps.h"
#include "core/noise/plan.h"

namespace quell {

/// Rows of one plane, in the image's units.
struct Rows {
  Region region;
  std::vector<double> values;
  /// Empty where every voxel holds data.
  Gaps gaps;

  Rows cropped(const Region& inner) const;
};

/// A region of one channel in memory, with a margin and the user's mask and map, to be worked on by
/// several threads.
class NoisyPart {
 public:
  /// Bands may be asked for with up to `margin` voxels around them. Without `reads_input`, only
  /// factors() may be called.
  NoisyPart(const Source& input, const NoisePlan& plan, const Region& region, Index margin,
            bool reads_input = true);

  /// Calls `work` for bands of rows that together are the region, on all threads.
  void for_each_band(const std::function<void(const Region&)>& work) const;
  /// The band, and as much of `margin` as the image has.
  Rows rows(const Region& band, Index margin) const;
  /// σ at each voxel, over what the brightness alone gives.
  std::vector<double> factors(const Region& band) const;

 private:
  Shape sizes_;
  const NoisePlan& plan_;
  const ChannelTreatment& treatment_;
  Region region_;
  Index margin_;
  std::optional<MemoryRegion> input_, mask_, map_;
};

/// Calls `take` for parts of one channel each, of about so many voxels. A part
/// is cut from a plane only where that is larger.
void for_each_part(const Region& region, const std::function<void(const Region&)>& take,
                   Index voxels = Index{1} << 21);

}  // namespace quell
