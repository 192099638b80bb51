#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ui/document/document.h"

namespace quell::ui {

const Run* Document::shown_run() const {
  const Run* run = runs_.find(shown_.after);
  return run != nullptr && run->result ? run : nullptr;
}

void Document::run() {
  if (!input_ || solving()) return;
  if (const std::string why = problem(); !why.empty()) return fail(why);
  shown_.after = kPreview;
  start_solve("Denoising", [this, order = order(), audience = audience()](Task& task) {
    task.post([this, run = solve_whole(order, backends_.open(order.device), task, audience)] {
      shown_.after = runs_.put(run);
      fit_memory();
      warn(run.report.messages);
    });
  });
}

void Document::compare_devices() {
  if (!input_ || solving()) return;
  if (const std::string why = problem(); !why.empty()) return fail(why);
  if (const auto& gpus = device_status_.gpus(); gpus && gpus->gpus.empty()) {
    return fail("There is no GPU to compare with. " + gpus->why_none);
  }
  start_solve("Comparing CPU and GPU", [this, order = order()](Task& task) {
    task.post([this, both = solve_on_both(order, backends_, task)] {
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
  const InputPtr input = run.origin == input_->origin ? input_ : nullptr;
  start_solve(fmt::format("Solving run {} again", run.id),
              [this, run, input, sizes = input_->sizes(), audience = audience()](Task& task) {
                const Order order = repeat(input ? input : rebuild(*run.origin, backends_, task),
                                           {run.report.recipe, run.device}, task);
                require_unchanged(*order.input, sizes);
                Run again = solve_whole(order, backends_.open(order.device), task, audience);
                again.id = run.id;
                again.kept = run.kept;
                task.post([this, again] {
                  if (runs_.find(again.id)) runs_.put(again);
                  if (again.input != input_) warn(again.input->details.notes);
                  fit_memory();
                });
              });
  restoring_ = run.id;
}

void Document::start_solve(std::string what, Worker::Work work) {
  listener_.notice({Notice::Kind::fresh_start});
  live_.emplace();
  restoring_ = 0;
  solver_.start(std::move(what), std::move(work));
  previewer_.cancel();
  changed(Change::runs);
  changed(Change::picture);
}

Audience Document::audience() {
  return {visible_, [this](const Live& live) {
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
