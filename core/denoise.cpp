#include "core/denoise.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/auto_lambda.h"
#include "core/error.h"
#include "core/history.h"
#include "core/noise_treatment.h"
#include "core/solver_cache.h"
#include "core/stopwatch.h"
#include "core/transfer.h"

namespace quell {
namespace {

/// Small frames are solved together, up to this many voxels.
constexpr Index kBatchVoxels = Index{1} << 24;
/// How long to iterate between two looks at the stop token.
constexpr double kStintSeconds = 0.04;

Index frames_in(const Region& part, const Plan& plan) {
  return part.size.t * (plan.slicewise ? part.size.z : 1);
}

Region frame_of(Region part, Index frame, const Plan& plan) {
  const Index per_volume = plan.slicewise ? part.size.z : 1;
  part.origin = part.origin + Position{.t = frame / per_volume, .z = frame % per_volume};
  part.size.t = 1;
  if (plan.slicewise) part.size.z = 1;
  return part;
}

Region region_of(const ChannelGroup& group, const Plan& plan) {
  Region region = plan.region;
  region.origin.c = group.first;
  region.size.c = group.count;
  return region;
}

bool is_wanted(const ChannelGroup& group, const Plan& plan) {
  const Index first = plan.region.origin.c;
  return group.first < first + plan.region.size.c && first < group.first + group.count;
}

void tell(Report& report, Index count, std::string_view what) {
  if (count == 0) return;
  report.messages.push_back(
      fmt::format("{} {} {}.", count, count == 1 ? "value was" : "values were", what));
}

void tell_losses(Report& report, const Losses& losses) {
  report.clipped = losses.clipped;
  tell(report, losses.not_a_number, "not finite and could not be kept in the output's type");
  tell(report, losses.clipped, "clipped to the range of the output's type");
}

/// The solve loop: stopping, cancelling, progress and history, for every method and device.
class Run {
 public:
  Run(const Job& job, const Plan& plan, Sink& output, Backend& backend, const Control& control)
      : job_(job),
        plan_(plan),
        backend_(backend),
        control_(control),
        transfer_(job, plan, output, control.stop, report_) {
    for (const ChannelGroup& group : plan.groups) {
      if (is_wanted(group, plan) && !group.is_idle)
        total_work_ += work_of(region_of(group, plan), group.iterations);
    }
  }

  Report run() {
    report_.stop_reason = StopReason::zero_strength;
    for (const ChannelGroup& group : plan_.groups) {
      if (!is_wanted(group, plan_)) continue;
      const Region region = region_of(group, plan_);
      if (group.is_idle) {
        transfer_.copy(region, group.nonneg);
        continue;
      }
      for (const Region& part : split(region, batch_voxels(group), plan_.slicewise))
        solve(group, part);
    }
    const Index colours = plan_.groups.back().first + plan_.groups.back().count;
    if (colours < job_.input->info().sizes.c)
      transfer_.copy(region_of({.first = colours}, plan_), false);
    sum_up();
    return report_;
  }

 private:
  struct Frame {
    StopRule rule;
    Sums sums;
    bool is_done = false;
  };

  static double work_of(const Region& region, int iterations) {
    return static_cast<double>(region.size.count()) * iterations;
  }

  Index batch_voxels(const ChannelGroup& group) const {
    const Index free = backend_.free_memory();
    const Index allowed = job_.memory_limit > 0 ? std::min(job_.memory_limit, free) : free;
    Problem problem = group.problem;
    problem.frames = std::clamp<Index>(kBatchVoxels / (problem.frame_voxels() * group.count), 1,
                                       frames_in(plan_.region, plan_));
    while (backend_.memory_needed(problem) > allowed) {
      if (problem.frames == 1) {
        throw OutOfMemory(
            fmt::format("{} needs {} of memory on {} for this image, but only {} is {}.",
                        problem.method, format_bytes(backend_.memory_needed(problem)),
                        backend_.id(), format_bytes(allowed), allowed < free ? "allowed" : "free"));
      }
      problem.frames /= 2;
    }
    return problem.frames * problem.frame_voxels();
  }

  void solve(const ChannelGroup& group, const Region& part) {
    Problem problem = group.problem;
    problem.frames = frames_in(part, plan_);
    problem.stop = control_.stop;
    const bool caches =
        job_.cache != nullptr && job_.cache->serves(job_.input, job_.guide, backend_);
    std::unique_ptr<Solver> solver = caches ? job_.cache->take(problem, part) : nullptr;
    if (solver) {
      transfer_.take_as_loaded(group);
    } else {
      solver = backend_.make_solver(problem);
      transfer_.load(*solver, group, part);
    }
    iterate(*solver, group, part);
    if (caches && !transfer_.found_unusable()) job_.cache->keep(std::move(solver), part);
  }

  void iterate(Solver& solver, const ChannelGroup& group, const Region& part) {
    const Recipe& recipe = plan_.recipe;
    const bool checks =
        control_.history || recipe.epsilon > 0 || recipe.max_error > 0 || group.is_unstable();
    std::vector<Frame> frames(solver.problem().frames, {StopRule(recipe, group.tau)});
    History history;
    std::vector<Checkpoint> checkpoints;
    double seconds = 0;
    const auto timed = [&](auto&& work) {
      const Stopwatch watch;
      work();
      if (control_.stop.stop_requested()) throw Cancelled();
      seconds += watch.seconds();
      return watch.seconds();
    };

    timed([&] { solver.start(); });
    const int stride = solver.stride();
    int stint = stride;
    for (bool done = false; !done;) {
      const int from = solver.iteration();
      const int checkpoint =
          checks ? next_checkpoint(from, recipe.check_every, group.iterations) : group.iterations;
      const int count = std::min(stint, checkpoint - from);
      const bool measures = from + count == checkpoint;
      const double taken = timed([&] { solver.advance(count, measures); });
      stint = stride *
              static_cast<int>(std::clamp(kStintSeconds / taken * count / stride, 1.0, 1024.0));
      if (measures) {
        std::vector<stencil::Tally<double>> tallies;
        timed([&] { tallies = solver.measure(); });
        done = review(solver, group, part, tallies, frames);
        Sums sums;
        for (const Frame& frame : frames) sums += frame.sums;
        history.add(checkpoint, sums, seconds);
        checkpoints.push_back(history.latest(*plan_.method));
      }
      if (control_.on_progress) {
        const double work =
            work_done_ + work_of(part, done ? group.iterations : solver.iteration());
        control_.on_progress(
            {work / total_work_, part, solver.iteration(), group.iterations, checkpoints,
             [&](const Region& region) { return Transfer::peek(solver, part, region); }});
      }
    }
    work_done_ += work_of(part, group.iterations);
    report_.seconds.compute += seconds;
    report_.iterations = std::max(report_.iterations, solver.iteration());
    history_.pool(history);
  }

  /// Writes the frames that this checkpoint ends. Returns whether none is left.
  bool review(Solver& solver, const ChannelGroup& group, const Region& part,
              const std::vector<stencil::Tally<double>>& tallies, std::vector<Frame>& frames) {
    std::vector<Index> ending;
    for (Index i = 0; i < std::ssize(frames); ++i) {
      Frame& frame = frames[i];
      if (frame.is_done) continue;
      frame.sums = Sums(tallies[i], solver.problem());
      check_divergence(frame.sums, group, solver.iteration());
      std::optional<StopReason> reason = frame.rule.judge(frame.sums);
      if (!reason && solver.iteration() == group.iterations) reason = StopReason::iterations;
      if (!reason) continue;
      // One frame that ran out of iterations speaks for the image.
      report_.stop_reason = std::min(report_.stop_reason, *reason);
      frame.is_done = true;
      ending.push_back(i);
    }
    if (ending.size() == frames.size()) {
      transfer_.store(solver, part, part);
    } else {
      for (const Index i : ending) transfer_.store(solver, part, frame_of(part, i, plan_));
    }
    return std::ranges::all_of(frames, &Frame::is_done);
  }

  void check_divergence(const Sums& sums, const ChannelGroup& group, int iteration) const {
    const bool overshoots = group.is_unstable() && sums.moved > 4 * sums.spread;
    if (std::isfinite(sums.moved) && !overshoots) return;
    throw Error(fmt::format("{} had diverged by iteration {}{}.", plan_.method->id, iteration,
                            group.is_unstable()
                                ? fmt::format(", since tau is above the stability limit of {:.4g}",
                                              group.stability_limit)
                                : ""));
  }

  void sum_up() {
    report_.recipe = plan_.recipe;
    report_.noise_sigma = plan_.noise_sigma;
    report_.device = fmt::format("{} ({})", backend_.id(), backend_.description());
    report_.history = history_.checkpoints(*plan_.method);
    if (!report_.history.empty()) {
      report_.tolerance = report_.history.back().change;
      report_.error_bound = report_.history.back().error_bound;
    }
    report_.messages = plan_.messages;
    tell(report_, report_.non_finite,
         "NaN, infinite or a fill value, and took no part in the smoothing");
    tell_losses(report_, {.clipped = report_.clipped, .not_a_number = transfer_.lost_non_finite()});
  }

  const Job& job_;
  const Plan& plan_;
  Backend& backend_;
  const Control& control_;
  Report report_;
  Transfer transfer_;
  History history_;
  double total_work_ = 0, work_done_ = 0;
};

/// Solves on the stabilised and despeckled input, and restores what comes out.
Report run_treated(Job job, const Plan& plan, Sink& output, Backend& backend,
                   const Control& control) {
  const TreatedSource input(*job.input, plan.noise);
  RestoringSink restoring(output, input, plan.region.origin);
  job.input = &input;
  Control restored = control;
  if (control.on_progress) {
    restored.on_progress = [&](Progress progress) {
      progress.peek = [&, peek = progress.peek](const Region& region) {
        Image iterate = peek(region);
        restore(iterate, plan.noise, region.origin.c);
        return iterate;
      };
      control.on_progress(progress);
    };
  }
  Report report = Run(job, plan, restoring, backend, restored).run();
  report.despeckled = input.speck_count();
  tell(report, report.despeckled, "replaced by despeckling");
  tell_losses(report, restoring.losses());
  return report;
}

/// Searches for lambda, and solves with it.
Report run_automatic(const Job& given, Sink& output, Backend& backend, const Control& control) {
  const Stopwatch watch;
  Job job = surveyed(given);
  // The search costs about as much as solving this many voxels.
  constexpr double kSearchVoxels = 8e6;
  const auto voxels = static_cast<double>(output.info().sizes.count());
  const double split = kSearchVoxels / (kSearchVoxels + voxels);
  const auto spanning = [&](double from, double to) {
    Control part = control;
    if (!control.on_progress) return part;
    part.on_progress = [&control, from, to](Progress progress) {
      progress.fraction = std::lerp(from, to, progress.fraction);
      control.on_progress(progress);
    };
    return part;
  };
  const AutoLambda found = search_lambda(job, backend, spanning(0, split));
  const double searching = watch.seconds();
  job.recipe = found.recipe;
  Report report = denoise(job, output, backend, spanning(split, 1));
  report.risk_curves = found.curves;
  report.messages.insert(report.messages.begin(), found.messages.begin(), found.messages.end());
  report.seconds.search = searching;
  report.seconds.solve += searching;
  return report;
}

}  // namespace

Index memory_needed(const Job& job, const Backend& backend) {
  Index bytes = 0;
  for (const ChannelGroup& group : plan_for(job).groups) {
    if (!group.is_idle) bytes = std::max(bytes, backend.memory_needed(group.problem));
  }
  return bytes;
}

Report denoise(const Job& job, Sink& output, Backend& backend, const Control& control) {
  if (job.recipe.auto_lambda) return run_automatic(job, output, backend, control);
  const Stopwatch watch;
  const Plan plan = plan_for(job);
  if (output.info().sizes != plan.region.size) {
    throw Error(fmt::format("The output is {}, but the result is {}.",
                            describe(output.info().sizes), describe(plan.region.size)));
  }
  Report report = plan.noise.changes_nothing() ? Run(job, plan, output, backend, control).run()
                                               : run_treated(job, plan, output, backend, control);
  report.seconds.solve = watch.seconds() - report.seconds.read - report.seconds.write;
  return report;
}

}  // namespace quell
