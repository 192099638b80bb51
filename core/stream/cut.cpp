#include "core/stream/cut.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/setting_error.h"
#include "core/device/solver.h"
#include "core/noise/treatment.h"

namespace quell {
namespace {

// Rough figures, which rank cuts and give the estimate. No result depends on them.
constexpr double kDiskBytesPerSecond = 1e9, kCopyBytesPerSecond = 1e10, kFreshBytesPerSecond = 1e9;
constexpr double kPassSeconds = 2e-5, kStepSeconds = 3e-4, kPieceSeconds = 3e-3;
/// The share of the quicker of solver and disk that is added to the slower. Without it a cut could
/// waste the solver's time for free, which would show on a disk that is faster than assumed.
constexpr double kUnhidden = 0.25;

/// What the widest device pads its rows to.
constexpr Index kRowMultiple = 16;
constexpr Index kLargestTrial = Index{2} << 30;
constexpr Index kMostWindowRows = Index{1} << 30;

/// From 1 to `most`: every count at first, then ever sparser.
std::vector<Index> counts_up_to(Index most) {
  std::vector<Index> counts;
  for (Index count = 1; count < most; count += 1 + count / 8) counts.push_back(count);
  counts.push_back(most);
  return counts;
}

Index overhead_of(Problem problem, const Backend& backend) {
  for (Index& length : problem.size) length = std::min<Index>(length, 4096);
  return std::max<Index>(
      backend.memory_needed(problem) - FieldLayout(problem, kRowMultiple).bytes() - kSmallMemory,
      0);
}

/// A filter's scratch shrinks with its window.
Index filter_overhead(Problem problem, Index rows, Index planes, const Backend& backend) {
  problem.size[1] = rows;
  problem.size[problem.axes() - 1] = planes;
  const stencil::Program program = stencil::program_for(problem);
  const Index bytes =
      backend.uses_host_memory() ? program.cpu_scratch_bytes : program.gpu_scratch_bytes;
  return std::max<Index>(bytes - kSmallMemory, 0);
}

/// As --memory takes it, rounded up.
std::string flag_value(Index bytes) {
  for (const char* prefix = "KMGT";; ++prefix) {
    bytes = divide_up<Index>(bytes, 1024);
    if (bytes < 10'000 || prefix[1] == '\0') return fmt::format("{}{}", bytes, *prefix);
  }
}

double real(Index count) { return static_cast<double>(count); }

}  // namespace

bool needs_draft(const Plan& plan, const ChannelGroup& group, const Cut& cut) {
  const bool cuts_planes = !plan.axes.along_z() || cut.strips > 1;
  return cuts_planes && plan.noise.keeps_photons(group.first, group.count);
}

Cutter::Cutter(const Plan& plan, const ChannelGroup& group, DType result, Backend& backend,
               const Budget& budget, int ranks)
    : plan_(plan),
      group_(group),
      backend_(backend),
      budget_(budget),
      source_cache_(plan.job.source_cache),
      ranks_(ranks),
      program_(stencil::program_for(group.problem)),
      frames_(plan.axes.frames_in(plan.region)),
      planes_(group.problem.size[group.problem.axes() - 1]),
      rows_(group.problem.axes() == 3 ? group.problem.size[1] : 1),
      columns_(group.problem.size[0]),
      state_bytes_(program_.counts.state * Index{sizeof(float)}),
      overhead_(overhead_of(group.problem, backend)),
      times_(time_kernels(group.problem, backend,
                          std::clamp(budget.device, kSmallMemory, kLargestTrial))) {
  const bool is_treated = !plan.noise.changes_nothing();
  const DType stored = plan.job.input->info().dtype;
  const Index width = size_of(is_treated ? treated_type(stored) : stored);
  input_bytes_ = group.problem.channels() * width;
  for (const NormalisedInput& input : group.problem.inputs)
    input_bytes_ += size_of(plan.solver_input(input.name)->info().dtype);
  result_bytes_ = group.problem.channels() * (is_treated ? width : size_of(result));
}

Fit Cutter::assess(const Cut& cut, Index step) const {
  const Index iterations = cut.round_iterations(), reach = program_.iteration_reach();
  const Index halo = program_.reach.start + iterations * reach + kFinishReach;
  const Index kept_rows = divide_up(rows_, cut.strips), kept_planes = divide_up(planes_, cut.slabs);
  const Index rows = std::min(rows_, kept_rows + std::min<Index>(cut.strips - 1, 2) * halo);
  const Index planes = std::min(planes_, kept_planes + 2 * halo);
  const Index plane = rows * columns_, kept_plane = kept_rows * columns_;
  const Index carried = cut.rounds > 1 ? state_bytes_ : 0;
  const Index draft = needs_draft(plan_, group_, cut) ? result_bytes_ : 0;

  Fit fit{.depth = std::min<Index>(times_.depth, iterations), .step = step};
  // The lag of the last pass, and the planes that it still reads behind it.
  const Index trail =
      halo + fit.depth * reach + std::max<Index>(program_.reach.start, kFinishReach);
  fit.window = std::min(planes, trail + step);
  const Index overhead =
      program_.is_filter ? filter_overhead(group_.problem, rows, fit.window, backend_) : overhead_;
  fit.device_bytes =
      overhead + program_.field_count() * Index{sizeof(float)} *
                     (fit.window * rows * round_up(columns_, kRowMultiple) + 4 * FieldLayout::kGap);
  fit.read_buffer_bytes = 2 * step * plane * (input_bytes_ + carried);
  fit.write_queue_bytes = 2 * step * kept_plane * std::max(result_bytes_, carried);
  fit.scratch_bytes =
      planes_ * rows_ * columns_ * (std::min<Index>(cut.rounds - 1, 2) * state_bytes_ + draft);

  const double rounds = real(cut.rounds), state = real(state_bytes_) * (rounds - 1) / rounds;
  const double moved =
      real(plane * planes) * (real(input_bytes_) + state) +
      real(kept_plane * kept_planes) * (real(result_bytes_ + 2 * draft) / rounds + state);
  const double steps = real(divide_up(planes + halo, step));
  const double pass = real(fit.depth) * times_.iteration,
               passes = real(divide_up(iterations, fit.depth));
  const double slid =
      real(divide_up(planes - fit.window, step) * (fit.window - std::min(step, fit.window)));
  // Each pass also works on the planes that lead up to its own.
  const double worked = real(planes) + steps * real(fit.depth * reach);
  // A filter works through the planes on both sides of every step again.
  const double started =
      real(planes) + (program_.is_filter ? steps * real(2 * program_.reach.start) : 0);
  const double solving =
      real(plane) * (started * times_.start + (worked * passes + slid + 2 * real(planes)) * pass) +
      moved / kCopyBytesPerSecond + steps * (passes * kPassSeconds + kStepSeconds) + kPieceSeconds;
  const double disk = moved / kDiskBytesPerSecond;
  // The first step's reading and the last one's writing overlap nothing.
  const double piece =
      std::max(solving, disk) + std::min(solving, disk) * (kUnhidden + real(step) / real(planes));
  const Index fresh = backend_.uses_host_memory() ? fit.device_bytes : 0;
  fit.seconds = (piece + real(fresh) / kFreshBytesPerSecond) * rounds *
                real(frames_ * divide_up<Index>(cut.pieces(), ranks_));
  return with_device_buffers(fit);
}

Fit Cutter::with_device_buffers(Fit fit) const {
  if (budget_.holds_buffers_on(backend_))
    fit.device_bytes += fit.read_buffer_bytes + fit.write_queue_bytes;
  return fit;
}

Fit Cutter::assess_frames(const Cut& cut) const {
  Problem problem = group_.problem;
  problem.frames = cut.frames;
  const Index voxels = problem.frames * problem.frame_voxels();
  const double solving = times_.start + real(cut.iterations) * times_.iteration;
  const double disk = real(input_bytes_ + result_bytes_) / kDiskBytesPerSecond;
  return with_device_buffers(
      {.device_bytes = backend_.memory_needed(problem),
       .read_buffer_bytes = 2 * voxels * input_bytes_,
       .write_queue_bytes = voxels * result_bytes_,
       .seconds = std::max(solving, disk) * real(frames_ * problem.frame_voxels()) / ranks_});
}

Index Cutter::need(const Fit& fit) const {
  const Index buffers = fit.read_buffer_bytes + fit.write_queue_bytes;
  return backend_.uses_host_memory() ? fit.device_bytes + buffers
                                     : std::max(fit.device_bytes, buffers);
}

bool Cutter::is_affordable(const Fit& fit) const {
  if (fit.window * rows_ > kMostWindowRows) return false;
  if (backend_.uses_host_memory()) return need(fit) <= budget_.host;
  return fit.device_bytes <= budget_.device &&
         fit.read_buffer_bytes + fit.write_queue_bytes <= budget_.host;
}

std::optional<Fit> Cutter::best_fit(const Cut& cut) const {
  Index longest = 0;
  for (Index beyond = planes_ + 1; longest + 1 < beyond;) {
    const Index step = (longest + beyond) / 2;
    (is_affordable(assess(cut, step)) ? longest : beyond) = step;
  }
  std::optional<Fit> best;
  for (Index step = longest; step > 0; step = step * 3 / 4) {
    const Fit fit = assess(cut, step);
    if (!best || fit.seconds < best->seconds) best = fit;
  }
  return best;
}

Cut Cutter::pieces(Index iterations) const {
  std::optional<Cut> best;
  double quickest = INFINITY;
  Index least = need(assess_frames({.frames = 1})), scratch_wanted = 0;
  for (const Index rounds : counts_up_to(iterations)) {
    for (const Index strips : counts_up_to(rows_)) {
      const Cut cut{.iterations = iterations,
                    .rounds = divide_up(iterations, divide_up(iterations, rounds)),
                    .slabs = std::min(divide_up<Index>(ranks_, strips), planes_),
                    .strips = strips};
      const Fit smallest = assess(cut, 1);
      if (smallest.scratch_bytes > budget_.scratch) {
        if (scratch_wanted == 0 && is_affordable(smallest)) scratch_wanted = smallest.scratch_bytes;
        continue;
      }
      least = std::min(least, need(smallest));
      if (const auto fit = best_fit(cut); fit && fit->seconds < quickest) {
        quickest = fit->seconds;
        best = cut;
      }
    }
  }
  if (!best) refuse(least, scratch_wanted);
  return *best;
}

Cut Cutter::whole_frames() const {
  Cut cut{.iterations = group_.iterations,
          .frames = std::min(most_frames_at_once(group_), divide_up<Index>(frames_, ranks_))};
  while (cut.frames > 0 && !is_affordable(assess_frames(cut))) cut.frames /= 2;
  return cut;
}

Fit Cutter::fit(const Cut& cut) const {
  const Fit smallest = cut.frames > 0 ? assess_frames(cut) : assess(cut, 1);
  if (!is_affordable(smallest)) refuse(need(smallest), 0);
  return cut.frames > 0 ? smallest : best_fit(cut).value_or(smallest);
}

std::optional<Fit> Cutter::fit_with(const Cut& cut, Index step) const {
  const Fit fit = assess(cut, step);
  return is_affordable(fit) ? std::optional(fit) : std::nullopt;
}

void Cutter::refuse(Index least, Index scratch_wanted) const {
  const bool is_given = budget_.given > 0;
  if (is_given) least += std::min(source_cache_, divide_up(least, kCacheShare - 1));
  const std::string text =
      fmt::format("{} needs at least {} of memory on {} for this image, but only {} is {}",
                  group_.problem.method, format_bytes(least), backend_.id(),
                  format_bytes(is_given ? budget_.given : std::min(budget_.device, budget_.host)),
                  is_given ? "allowed" : "free");
  const bool lacks_scratch = scratch_wanted > 0 && budget_.scratch > 0;
  const std::string ending =
      lacks_scratch ? fmt::format(", or make room for {} of scratch where there is {}.",
                                  format_bytes(scratch_wanted), format_bytes(budget_.scratch))
                    : ".";
  if (!is_given) throw OutOfMemory(text + ending);
  throw Worded<OutOfMemory>(
      {text, "; give ", Flag{"memory", flag_value(least)}, " or more", ending});
}

}  // namespace quell
