#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ui/document/advice.h"
#include "ui/document/document.h"

namespace quell::ui {

const Run* Document::shown_run() const {
  const Run* run = runs_.find(shown_.after);
  return run != nullptr && run->result ? run : nullptr;
}

bool Document::result_fits() const { return fits_in_memory(input_->image->info(), memory_limit_); }

bool Document::may_solve(bool in_memory) const {
  if (!input_ || solving()) return false;
  std::string why = problem();
  if (why.empty() && in_memory && !result_fits()) {
    why = "The result would not fit in memory. Run to a file, or crop the image.";
  }
  why.empty() ? listener_.notice({Notice::Kind::fresh_start}) : fail(why);
  return why.empty();
}

void Document::run() {
  if (!may_solve(true)) return;
  shown_.after = kPreview;
  start_solve("Denoising", [this, order = order(), audience = audience()](Task& task) {
    task.post([this, run = solve_whole(order.measured(task.stop()), backends_.open(order.device),
                                       task, audience)] {
      shown_.after = runs_.put(run);
      fit_memory();
      warn(run.report.messages);
    });
  });
}

void Document::run_to_file(const FileTarget& target) {
  if (!may_solve(false)) return;
  shown_.after = kPreview;
  const auto solve = [this, target, order = order(), audience = audience()](Task& task) {
    try {
      Run run = solve_to_file(order.measured(task.stop()), target, backends_, task, audience,
                              [&](const StreamPlan& plan) { await_approval(plan, task); });
      task.post([this, run, path = target.path] {
        runs_.forget_file(path);
        // Showing it opens its file.
        shown_.after = runs_.put(run);
        listener_.notice({Notice::Kind::done, fmt::format("Wrote {}.", path)});
        warn(run.report.messages);
      });
    } catch (const Suspended& stopped) {
      // The letters of a cancelled task are dropped.
      mailbox_.post([this, advice = stopped.advice] { warn({in_window_terms(advice)}); });
    }
  };
  start_solve("Denoising to " + file_name(target.path), solve);
}

void Document::await_approval(const StreamPlan& plan, Task& task) {
  std::stop_source answered;
  const std::stop_callback forward(task.stop(), [&] { answered.request_stop(); });
  task.post([this, plan, answered] {
    offered_plan_ = plan;
    plan_answered_ = answered;
    changed(Change::activity);
  });
  while (!answered.stop_requested()) pause(answered.get_token(), std::chrono::hours(1));
  if (task.stop().stop_requested()) throw Cancelled();
}

void Document::accept_plan() {
  offered_plan_.reset();
  plan_answered_.request_stop();
  changed(Change::activity);
}

void Document::compare_devices() {
  if (!may_solve(true)) return;
  if (const auto& gpus = device_status_.gpus(); gpus && gpus->gpus.empty()) {
    return fail("There is no GPU to compare with. " + gpus->why_none);
  }
  start_solve("Comparing CPU and GPU", [this, order = order()](Task& task) {
    task.post([this, both = solve_on_both(order.measured(task.stop()), backends_, task)] {
      verdict_ = both.verdict;
      verdict_->cpu_run = shown_.before = runs_.put(both.cpu);
      verdict_->gpu_run = shown_.after = runs_.put(both.gpu);
      view_.mode = CompareMode::all_three;
      fit_memory();
      changed(Change::view);
      changed(Change::verdict);
      warn(both.gpu.report.messages);
    });
  });
}

void Document::restore(const Run& run) {
  const InputPtr present = run.origin == input_->origin ? input_ : nullptr;
  const auto bring_back = [this, run, present, sizes = input_->sizes(), limit = memory_limit_,
                           audience = audience()](Task& task) {
    Run again = run;
    again.input = present ? present : rebuild(*run.origin, limit, backends_, task);
    require_unchanged(*again.input, sizes);
    if (run.file) {
      again.result = open_result(*run.file, run.report.recipe, sizes);
    } else if (fits_in_memory(again.input->image->info(), limit)) {
      const Order order = repeat(again.input, {run.report.recipe, run.device}, limit, task);
      again = solve_whole(order, backends_.open(order.device), task, audience);
      again.id = run.id;
      again.kept = run.kept;
    } else {
      throw Error(fmt::format(
          "The result of run {} does not fit in memory. Allow more under Settings > Memory.",
          run.id));
    }
    task.post([this, again] {
      if (runs_.find(again.id)) runs_.put(again);
      if (again.input != input_) warn(again.input->details.notes);
      fit_memory();
    });
  };
  start_solve(run.file ? "Opening " + file_name(run.file->path)
                       : fmt::format("Solving run {} again", run.id),
              bring_back);
  restoring_ = run.id;
}

void Document::start_solve(std::string what, Worker::Work work) {
  live_.emplace();
  restoring_ = 0;
  solver_.start(std::move(what), std::move(work));
  previewer_.cancel();
  browse();
  changed(Change::runs);
  changed(Change::picture);
}

Audience Document::audience() {
  return {focus_, [this](const Live& live) {
            // Channels are solved in turn, and the finished ones stay on screen.
            Picture picture = live_->picture;
            lay_over(picture, live.picture);
            live_ = live;
            live_->picture = picture;
            changed(Change::live);
            changed(Change::picture);
          }};
}

void Document::on_solver_change() {
  if (!solving()) {
    live_.reset();
    offered_plan_.reset();
    Shown next = shown_;
    // A run that could not be brought back is not tried again and again.
    if (const Run* run = runs_.find(restoring_); run != nullptr && !run->result) {
      if (next.after == run->id) next.after = kPreview;
      if (next.before == run->id) next.before = kOwnInput;
    }
    show(next);
  }
  changed(Change::activity);
}

void Document::remove_run(int id) {
  runs_.remove(id);
  if (verdict_ && (id == verdict_->cpu_run || id == verdict_->gpu_run)) {
    verdict_.reset();
    changed(Change::verdict);
  }
  show(shown_);
}

void Document::set_memory_budget(Index bytes) {
  memory_budget_ = bytes;
  fit_memory();
}

void Document::set_memory_limit(Index bytes) {
  memory_limit_ = bytes;
  changed(Change::settings);
}

void Document::fit_memory() {
  runs_.fit(memory_budget_, input_.get(), std::array{shown_.before, shown_.after});
  changed(Change::runs);
}

void Document::export_image(const Run& run, const Export& wanted) {
  if (exporting()) return fail("Another export is still being written.");
  writer_.start("Writing " + file_name(wanted.path), [this, run, wanted](Task& task) {
    task.post([this, run, wanted, losses = export_run(run, wanted, task)] {
      const Run* listed = runs_.find(run.id);
      if (!wanted.residual && listed != nullptr && listed->origin == run.origin) {
        runs_.mark_kept(run.id);
      }
      changed(Change::runs);
      listener_.notice({Notice::Kind::done, fmt::format("Wrote {}.", wanted.path)});
      warn(losses);
    });
  });
}

void Document::start_sweep(SweepKind kind) {
  if (measuring_noise()) throw UsageError("The noise is still being measured.");
  if (const std::string why = problem(); !why.empty() && kind == SweepKind::lambda) {
    throw UsageError(why);
  }
  Plane plane = main_plane(view_);
  Region region = shown_channels(view_, input_->image->info());
  if (selection_ && selection_->kind == Selection::Kind::region) {
    plane = selection_->plane;
    const Index channels = region.size.c;
    region = selection_->region(region.origin);
    region.size.c = channels;
  } else {
    constexpr Index kSide = 128;
    for (const int axis : {axes_of(plane).across, axes_of(plane).down}) {
      const Index length = along(input_->sizes(), axis), side = std::min(kSide, length);
      const Index middle = view_.fit ? length / 2 : std::llround(view_.centre[axis]);
      along(region.origin, axis) = std::clamp<Index>(middle - side / 2, 0, length - side);
      along(region.size, axis) = side;
    }
  }
  sweep_.start({input_, guide_, recipe_, device_, noise_}, plane, region, kind);
}

}  // namespace quell::ui
