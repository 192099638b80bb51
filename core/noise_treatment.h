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
  /// One plane, or part of one, in the image's units.
  std::vector<double> despeckled(const Region& plane) const { return treated(plane, false); }
  const NoisePlan& plan() const { return plan_; }

 private:
  std::vector<double> treated(const Region& plane, bool stabilised) const;

  const Source& input_;
  const NoisePlan& plan_;
  ImageInfo info_;
  mutable std::mutex mutex_;
  mutable std::unordered_set<Index> specks_;
};

/// Takes the solver's results back to the image's units, and hands them on.
class RestoringSink final : public Sink {
 public:
  /// `origin` is where the output begins in the input.
  RestoringSink(Sink& output, const TreatedSource& input, const Position& origin);

  const ImageInfo& info() const override { return info_; }
  void write(const Region& region, const std::byte* samples) override;
  const Losses& losses() const { return losses_; }

 private:
  Sink& output_;
  const TreatedSource& input_;
  Position origin_;
  ImageInfo info_;
  Losses losses_;
};

/// Takes a float32 iterate back to the image's units, for a look at it.
void restore(Image& iterate, const NoisePlan& plan, Index first_channel);

}  // namespace quell
