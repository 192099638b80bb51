#include "core/stream/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/stopwatch.h"
#include "core/image/regions.h"
#include "core/solve/solver_cache.h"
#include "core/stream/frame.h"

namespace quell {
namespace {

/// Channels that are only copied go in parts of this many voxels.
constexpr Index kCopiedVoxels = Index{1} << 26;

void tell(Report& report, Index count, std::string_view what) {
  if (count == 0) return;
  report.messages.push_back(
      fmt::format("{} {} {}.", count, count == 1 ? "value was" : "values were", what));
}

Packet packed(const Outcome& outcome) {
  Packet packet;
  packet.put(outcome.counts).put(outcome.stop_reason);
  for (const History::Entry& entry : outcome.history.entries()) packet.put(entry);
  return packet;
}

Outcome unpacked(Packet packet) {
  Outcome outcome{.counts = packet.take<Counts>()};
  outcome.stop_reason = packet.take<StopReason>();
  while (!packet.is_spent()) outcome.history.add(packet.take<History::Entry>());
  return outcome;
}

/// A channel group, or alpha, in the parts that are solved or copied at once.
struct Task {
  Index number = 0;
  ChannelGroup group;
  Cut cut;
  Fit fit;
  std::vector<Region> parts;

  bool in_pieces() const { return !group.is_idle && cut.frames == 0; }
  ProgressLog::Key key(Index part) const { return {number, part, -1, 0}; }
  double work(const Region& part) const {
    return static_cast<double>(part.size.count()) * (group.is_idle ? 1 : group.iterations);
  }
};

std::vector<Task> tasks_of(const Plan& plan, const Schedule& schedule) {
  std::vector<Task> tasks;
  const auto add = [&](Task task) {
    if (!plan.covers(task.group)) return;
    Region region = plan.region;
    region.origin.c = task.group.first;
    region.size.c = task.group.count;
    task.parts =
        task.group.is_idle
            ? split(region, kCopiedVoxels, true)
            : plan.axes.parts_of(region, task.cut.frames * task.group.problem.frame_voxels());
    tasks.push_back(std::move(task));
  };
  const Index count = std::ssize(plan.groups),
              colours = plan.groups.back().first + plan.groups.back().count;
  for (Index i = 0; i < count; ++i) add({i, plan.groups[i], schedule.cuts[i], schedule.fits[i]});
  if (colours < plan.job.input->info().sizes.c) add({count, {.first = colours, .is_idle = true}});
  return tasks;
}

/// Pieces cannot wait for each other at a checkpoint, so their iterations were fixed beforehand.
/// The recipe then says so, and gives the same result again under any budget. Returns whether it
/// changed.
bool fix_iterations(Plan& plan, const Schedule& schedule) {
  if (!plan.method->iterates() || (plan.recipe.epsilon == 0 && plan.recipe.max_error == 0))
    return false;
  bool is_fixed = false;
  for (std::size_t i = 0; i < plan.groups.size(); ++i) {
    ChannelGroup& group = plan.groups[i];
    if (!plan.solves(group) || schedule.cuts[i].frames > 0) continue;
    group.iterations = static_cast<int>(schedule.cuts[i].iterations);
    group.problem.settings["iterations"] = static_cast<double>(group.iterations);
    is_fixed = true;
  }
  if (!is_fixed) return false;
  plan.recipe.epsilon = plan.recipe.max_error = 0;
  record_settings(plan);
  return true;
}

class Run {
 public:
  Run(const Plan& plan, const Schedule& schedule, Sink& output, Backend& backend,
      const Control& control, const Streaming& streaming)
      : streaming_(streaming),
        reads_ahead_(schedule.reads_ahead),
        tasks_(tasks_of(plan, schedule)),
        transfer_(plan, output, backend, control.stop, schedule.transfer),
        context_{plan, backend, control, transfer_,
                 [this](Progress progress) { show(std::move(progress)); }} {
    for (const Task& task : tasks_) {
      for (const Region& part : task.parts) total_work_ += task.work(part);
    }
  }

  StreamPlan stream_plan() const {
    StreamPlan plan{.ranks = streaming_.ranks.size};
    for (const Task& task : tasks_) {
      const Fit& fit = task.fit;
      const bool on_host = context_.backend.uses_host_memory();
      plan.pieces += std::ssize(task.parts) * task.cut.pieces();
      plan.rounds = std::max(plan.rounds, task.cut.rounds);
      plan.gpu_bytes = std::max(plan.gpu_bytes, on_host ? 0 : fit.device_bytes);
      plan.host_bytes = std::max(plan.host_bytes, fit.read_buffer_bytes + fit.write_queue_bytes +
                                                      (on_host ? fit.device_bytes : 0));
      plan.scratch_bytes = std::max(plan.scratch_bytes, fit.scratch_bytes);
      plan.seconds += fit.seconds;
      for (Index i = 0; i < std::ssize(task.parts); ++i) {
        const double done = task.in_pieces()                            ? frame(task, i).done()
                            : streaming_.progress_log.find(task.key(i)) ? 1
                                                                        : 0;
        plan.done += done * task.work(task.parts[i]) / total_work_;
      }
    }
    plan.seconds *= 1 - plan.done;
    return plan;
  }

  Report run() {
    Outcome outcome;
    for (const Task& task : tasks_)
      outcome.pool(task.in_pieces() ? run_in_pieces(task) : run_whole(task));
    return report_of(outcome);
  }

 private:
  StreamedFrame frame(const Task& task, Index i) const {
    return {context_, streaming_, task.group, task.cut, task.fit, task.parts[i], task.key(i)};
  }

  void show(Progress progress) const {
    if (!context_.control.on_progress) return;
    progress.fraction = (work_done_ + progress.fraction * present_work_) / total_work_;
    context_.control.on_progress(progress);
  }

  void move_on_to(const Task& task, const Region& part) {
    work_done_ += std::exchange(present_work_, task.work(part));
  }

  Outcome run_in_pieces(const Task& task) {
    Outcome outcome;
    for (Index i = 0; i < std::ssize(task.parts); ++i) {
      move_on_to(task, task.parts[i]);
      outcome.pool(frame(task, i).solve());
    }
    return outcome;
  }

  Outcome run_whole(const Task& task) {
    ProgressLog& progress_log = streaming_.progress_log;
    const Index count = std::ssize(task.parts);
    const auto next_own = [&](Index i) {
      while (i < count && (!streaming_.ranks.takes(i) || progress_log.find(task.key(i)))) ++i;
      if (i < count && reads_ahead_ && !task.group.is_idle) transfer_.expect(task.parts[i]);
      return i;
    };
    for (Index i = 0, own = next_own(0); i < count; ++i) {
      move_on_to(task, task.parts[i]);
      if (i != own) continue;
      own = next_own(i + 1);
      Outcome outcome;
      if (task.group.is_idle) {
        transfer_.copy(task.parts[i], task.group.nonneg);
      } else {
        outcome = solve_in_memory(context_, task.group, task.parts[i]);
      }
      if (context_.control.stop.stop_requested()) throw Cancelled();
      transfer_.then([&progress_log, key = task.key(i), outcome](const Counts& counts) mutable {
        outcome.counts = counts;
        progress_log.note(key, {1, packed(outcome)});
      });
    }
    {
      const Timed writing(transfer_.seconds().write);
      transfer_.write_queue().drain();
    }
    progress_log.exchange();
    Outcome outcome;
    for (Index i = 0; i < count; ++i)
      outcome.pool(unpacked(progress_log.find(task.key(i)).value_or(ProgressLog::Entry{}).figures));
    return outcome;
  }

  Report report_of(const Outcome& outcome) {
    const Plan& plan = context_.plan;
    const Counts& counts = outcome.counts;
    Report report{
        .recipe = plan.recipe,
        .noise_sigma = plan.noise_sigma,
        .device = fmt::format("{} ({})", context_.backend.id(), context_.backend.description()),
        .stop_reason = outcome.stop_reason,
        .seconds = transfer_.seconds(),
        .history = outcome.history.checkpoints(*plan.method),
        .non_finite = counts.non_finite,
        .clipped = counts.clipped,
        .despeckled = counts.despeckled,
        .messages = plan.messages};
    if (!plan.method->iterates()) report.history.clear();
    if (!report.history.empty()) {
      report.iterations = report.history.back().iteration;
      report.tolerance = report.history.back().change;
      report.error_bound = report.history.back().error_bound;
    }
    tell(report, counts.non_finite,
         "NaN, infinite or a fill value, and took no part in the smoothing");
    tell(report, counts.despeckled, "replaced by despeckling");
    tell(report, counts.lost, "not finite and could not be kept in the output's type");
    tell(report, counts.clipped, "clipped to the range of the output's type");
    return report;
  }

  const Streaming& streaming_;
  bool reads_ahead_;
  std::vector<Task> tasks_;
  Transfer transfer_;
  Context context_;
  double total_work_ = 0, work_done_ = 0, present_work_ = 0;
};

Report carry_out(Plan plan, Sink& output, Backend& backend, const Control& control) {
  const bool streams = control.workspace != nullptr || !frames_fit(plan, backend);
  Workspace in_memory(streams && !backend.uses_host_memory() ? available_host_memory() / 2 : 0);
  Workspace& workspace = control.workspace != nullptr ? *control.workspace : in_memory;
  Ranks alone;
  Ranks& ranks = control.ranks != nullptr ? *control.ranks : alone;
  ProgressLog progress_log(workspace, ranks);
  const Streaming streaming{workspace, ranks, progress_log, control.ranks != nullptr};
  const Schedule schedule =
      streams ? schedule_stream(plan, output.info().dtype, backend, streaming, control.stop)
      : control.overlaps ? schedule_overlapped(plan, output.info().dtype, backend, !control.history)
                         : schedule_in_memory(plan, backend);
  const bool is_fixed = fix_iterations(plan, schedule);

  Run run(plan, schedule, output, backend, control, streaming);
  if (streams && control.on_plan) control.on_plan(run.stream_plan());
  Report report = run.run();
  if (is_fixed) {
    report.messages.push_back(fmt::format(
        "Sample regions fixed the iterations at {}; the whole image reached a relative change of "
        "{:.3g}{}.",
        report.iterations, report.tolerance,
        report.error_bound ? fmt::format(" and an error bound of {:.3g}", *report.error_bound)
                           : ""));
  }
  return report;
}

/// Shows the progress of a volume as that of the film which it stands for.
Control for_film(const Control& control, const AxisMap& axes) {
  Control exchanged = control;
  if (!control.on_progress) return exchanged;
  exchanged.on_progress = [&control, axes](Progress progress) {
    progress.part = axes.exchanged(progress.part);
    if (progress.peek) {
      progress.peek = [axes, peek = progress.peek](const Region& region) {
        const Image volume = peek(axes.exchanged(region));
        Image film(region.size, DType::float32);
        volume_into_film(film)->write(whole(volume.info().sizes), volume.data());
        return film;
      };
    }
    control.on_progress(progress);
  };
  return exchanged;
}

}  // namespace

Report run(const Job& job, Sink& output, Backend& backend, const Control& control) {
  const Stopwatch watch;
  const std::shared_ptr<void> kept = backend.keep_memory();
  Plan plan = plan_for(job);
  const AxisMap axes = plan.axes;
  if (const Shape sizes = axes.exchanged(plan.region).size; output.info().sizes != sizes) {
    throw Error(fmt::format("The output is {}, but the result is {}.",
                            describe(output.info().sizes), describe(sizes)));
  }
  if (job.cache != nullptr && !job.cache->serves(job, backend)) plan.job.cache = nullptr;
  Report report = axes.over_time() ? carry_out(std::move(plan), *volume_into_film(output), backend,
                                               for_film(control, axes))
                                   : carry_out(std::move(plan), output, backend, control);
  report.seconds.solve = watch.seconds() - report.seconds.read - report.seconds.write;
  return report;
}

}  // namespace quell
