#pragma once

#include <mutex>
#include <unordered_set>

#include "core/image.h"
#include "core/noise_plan.h"
#include "core/values.h"

// Noise models and despeckling wrap a job's images, so that no method or device knows of them.
namespace quell {

/// The input, stabilised and despeckled, as floats. Both arguments must outlive it.
class TreatedSource final : public Source {
 public:
  TreatedSource(const Source& input, const NoisePlan& plan);

  const ImageInfo& info() const override { return info_; }
  void read(const Region& region, std::byte* samples) const override;
  /// In all that was read so far. A pixel that was read twice counts once.
  Index speck_count() const;

 private:
  std::vector<double> treated(const Region& plane) const;

  const Source& input_;
  const NoisePlan& plan_;
  ImageInfo info_;
  mutable std::mutex mutex_;
  mutable std::unordered_set<Index> specks_;
};

/// Takes the solver's results back to the image's units, and hands them on.
class RestoringSink final : public Sink {
 public:
  /// `first_channel` is the input's channel that the output begins with.
  RestoringSink(Sink& output, DType solved_type, const NoisePlan& plan, Index first_channel);

  const ImageInfo& info() const override { return info_; }
  void write(const Region& region, const std::byte* samples) override;
  const Losses& losses() const { return losses_; }

 private:
  Sink& output_;
  const NoisePlan& plan_;
  Index first_channel_;
  ImageInfo info_;
  Losses losses_;
};

/// The same for a float32 iterate, in place.
void restore(Image& iterate, const NoisePlan& plan, Index first_channel);

}  // namespace quell
