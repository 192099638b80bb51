#pragma once

#include "core/methods/program.h"
#include "core/stream/trial.h"

namespace quell {

/// From `first` up to but not including `end`.
struct Range {
  Index first = 0, end = 0;

  Index length() const { return end - first; }
  /// One of `count` near-equal parts.
  Range share(Index number, Index count) const {
    return {first + length() * number / count, first + length() * (number + 1) / count};
  }
  Range widened(Index margin, const Range& bounds) const {
    return {std::max(first - margin, bounds.first), std::min(end + margin, bounds.end)};
  }
};

/// How far the output and the measurement read.
constexpr Index kFinishReach = 2;

/// In bytes, for one rank.
struct Budget {
  Index device = 0, host = 0;
  /// For all ranks.
  Index scratch = 0;
  /// The --memory that set it, or 0 where what is free did.
  Index given = 0;

  /// Whether samples wait on the device too, so that transfers overlap the kernels.
  bool holds_buffers_on(const Backend& backend) const {
    return !backend.uses_host_memory() && device >= Index{1} << 30;
  }
};

/// How a channel group is cut. A resumed run must cut it as the first attempt did.
struct Cut {
  Index iterations = 0;
  /// A StopReason: what set the iterations.
  Index reason = 0;
  /// Whole frames that are solved together; 0 where each is cut into pieces.
  Index frames = 0;
  /// A round takes every piece through a share of the iterations. The pieces are slabs along the
  /// slowest axis and, in a volume, strips along y.
  Index rounds = 1, slabs = 1, strips = 1;

  Index round_iterations() const { return divide_up(iterations, rounds); }
  Index pieces() const { return slabs * strips; }
};

/// Photons are given back to whole planes, so a cut that parts them writes a draft first.
bool needs_draft(const Plan& plan, const ChannelGroup& group, const Cut& cut);

/// How a cut is fitted to a budget.
struct Fit {
  /// The most iterations in a pass, the planes that the window takes in at once, and all it holds.
  Index depth = 1, step = 0, window = 0;
  Index device_bytes = 0, read_buffer_bytes = 0, write_queue_bytes = 0, scratch_bytes = 0;
  /// For all the group's frames.
  double seconds = 0;
};

/// Weighs the ways to cut one channel group.
class Cutter {
 public:
  Cutter(const Plan& plan, const ChannelGroup& group, DType result, Backend& backend,
         const Budget& budget, int ranks);

  /// The quickest cut into pieces. Throws OutOfMemory, with the least that would do.
  Cut pieces(Index iterations) const;
  /// As many whole frames at once as fit and keep all ranks busy. Its `frames` is 0 if none fits.
  Cut whole_frames() const;
  /// Throws as pieces() does.
  Fit fit(const Cut& cut) const;
  /// Empty where the budget does not allow that step.
  std::optional<Fit> fit_with(const Cut& cut, Index step) const;

 private:
  Fit assess(const Cut& cut, Index step) const;
  Fit assess_frames(const Cut& cut) const;
  std::optional<Fit> best_fit(const Cut& cut) const;
  Fit with_device_buffers(Fit fit) const;
  /// The budget that a fit takes.
  Index need(const Fit& fit) const;
  bool is_affordable(const Fit& fit) const;
  [[noreturn]] void refuse(Index least, Index scratch_wanted) const;

  const Plan& plan_;
  const ChannelGroup& group_;
  Backend& backend_;
  Budget budget_;
  Index source_cache_;
  int ranks_;
  stencil::Program program_;
  Index frames_, planes_, rows_, columns_;
  /// For each voxel.
  Index input_bytes_, result_bytes_, state_bytes_;
  /// What the executor takes beside its fields, beyond kSmallMemory.
  Index overhead_;
  KernelTimes times_;
};

}  // namespace quell
