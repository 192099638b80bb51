#include "ui/document/solving.h"

#include <algorithm>
#include <cmath>

#include "ui/document/preview.h"

namespace quell::ui {
namespace {

/// Follows the error against the reference, over the parts in which an image is solved.
class ErrorTracker {
 public:
  explicit ErrorTracker(const Input& input) : input_(input) {}

  void measure(const Progress& progress) {
    if (!input_.reference || !progress.peek || progress.history.empty()) return;
    if (progress.history.back().iteration != progress.iteration) return;
    if (!clean_ || part_ != progress.part) {
      part_ = progress.part;
      clean_.emplace(load(*input_.reference, part_));
      measured_ = 0;
      count_ += part_.size.count();
    }
    if (measured_ == progress.iteration) return;
    measured_ = progress.iteration;
    const double rmse = measure_error(progress.peek(part_), *clean_).rmse;
    sums_[measured_].squares += rmse * rmse * part_.size.count();
    sums_[measured_].count += part_.size.count();
  }

  /// With `whole_only`, leaves out the iterations that some part did not reach.
  PsnrCurve curve(bool whole_only) const {
    PsnrCurve psnr;
    for (const auto& [iteration, sum] : sums_) {
      if (sum.squares == 0 || (whole_only && sum.count != count_)) continue;
      psnr[iteration] = 10 * std::log10(input_.peak * input_.peak * sum.count / sum.squares);
    }
    return psnr;
  }

 private:
  struct Sum {
    double squares = 0;
    Index count = 0;
  };

  const Input& input_;
  Region part_;
  std::optional<Image> clean_;
  int measured_ = 0;
  Index count_ = 0;
  std::map<int, Sum> sums_;
};

Run run_of(const Order& order, const Backend& backend, Report report) {
  return {.origin = order.input->origin,
          .device = backend.id(),
          .report = std::move(report),
          .input = order.input};
}

Run holding(Run run, SourcePtr result) {
  run.result = std::move(result);
  if (run.input->reference) run.metrics = measure_quality(*run.result, *run.input->reference);
  return run;
}

}  // namespace

Run solve_watched(const Order& order, const Backend& backend, Task& task, const Audience& audience,
                  const std::function<Report(const Control&)>& solve) {
  ErrorTracker errors(*order.input);
  const Stopwatch age;
  double next_picture = 0.1, watching = 0;
  const auto watch = [&](const Progress& progress) {
    const Stopwatch cost;
    task.report(progress.fraction);
    errors.measure(progress);
    if (age.seconds() >= next_picture) {
      const Live live{peek_at(progress, audience.visible.get()),
                      {progress.history.begin(), progress.history.end()},
                      errors.curve(false),
                      progress.iteration,
                      progress.iterations,
                      !progress.peek};
      task.post([show = audience.show, live] { show(live); });
      next_picture = age.seconds() + std::max(0.15, 10 * cost.seconds());
    }
    watching += cost.seconds();
  };
  Report report = solve({task.stop(), watch});
  // Times are compared among runs, so they should not depend on what was on screen.
  Seconds& seconds = report.seconds;
  seconds.solve = std::max(seconds.solve - watching,
                           std::min(seconds.solve, seconds.compute + seconds.transfer));
  Run run = run_of(order, backend, std::move(report));
  run.psnr = errors.curve(true);
  return run;
}

Run solve_whole(const Order& order, Backend& backend, Task& task, const Audience& audience) {
  const auto result = order.make_result(order.input->sizes());
  const auto solve = [&](const Control& control) {
    return denoise(order.job(), *result, backend, control);
  };
  return holding(solve_watched(order, backend, task, audience, solve), result);
}

BothDevices solve_on_both(const Order& order, Backends& backends, Task& task) {
  Backend& gpu = backends.open(order.device.starts_with("gpu") ? order.device : "gpu");
  Backend& cpu = backends.open("cpu");
  Comparison both =
      compare(order.job(), cpu, gpu,
              {task.stop(), [&](const Progress& progress) { task.report(progress.fraction); }});
  const DeviceVerdict outcome{.difference = both.difference,
                              .sentence = verdict(both),
                              .agrees = both.agrees,
                              .speed_up = both.speed_up,
                              .compute_speed_up = both.compute_speed_up};
  const auto listed = [&](const Backend& backend, DeviceRun& run) {
    return holding(run_of(order, backend, run.report),
                   std::make_shared<Image>(std::move(run.result)));
  };
  return {listed(cpu, both.cpu), listed(gpu, both.gpu), outcome};
}

}  // namespace quell::ui
