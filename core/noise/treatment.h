#pragma once

#include <mutex>
#include <set>

#include "core/noise/part.h"

// Noise models and despeckling wrap a job's images, so that no method knows of them.
namespace quell {

/// The narrowest float that holds every stored value.
DType treated_type(DType stored);

/// The input as floats: despeckled, with its noise made even and its gaps filled. Both arguments
/// must outlive it.
class TreatedSource final : public Source {
 public:
  TreatedSource(const Source& input, const NoisePlan& plan);

  const ImageInfo& info() const override { return info_; }
  void read(const Region& region, std::byte* samples) const override;
  /// Counts the specks that reading found in a region, and forgets them.
  Index take_specks(const Region& region) const;

  /// A part of one channel. Without `reads_input` it only serves untreat().
  NoisyPart part(const Region& region, bool reads_input) const;
  /// A band of it in the image's units.
  Rows despeckled(const NoisyPart& part, const Region& band, Index margin = 0) const;
  /// Takes a band of the solver's values back to the image's units.
  void untreat(const NoisyPart& part, const Region& band, std::span<double> values) const;
  const NoisePlan& plan() const { return plan_; }

 private:
  void even_out(const NoisyPart& part, Rows& rows, bool by_place) const;

  const Source& input_;
  const NoisePlan& plan_;
  ImageInfo info_;
  mutable std::mutex mutex_;
  mutable std::set<Index> specks_;
};

}  // namespace quell
