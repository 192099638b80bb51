#include "core/denoise.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/image/regions.h"
#include "core/methods/filter.h"
#include "core/stream/run.h"
#include "core/stream/schedule.h"
#include "core/tune/auto_lambda.h"
#include "core/tune/auto_method.h"

namespace quell {
namespace {

/// For a search that comes first, and for the solve that follows it.
std::pair<Control, Control> sharing_progress(const Control& control, const Sink& output) {
  // A search costs about as much as solving this many voxels.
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
  return {spanning(0, split), spanning(split, 1)};
}

/// Searches for lambda, and solves with it.
Report run_automatic(const Job& given, Sink& output, Backend& backend, const Control& control) {
  const Stopwatch watch;
  Job job = surveyed(given);
  const auto [search, solve] = sharing_progress(control, output);
  const AutoLambda found = search_lambda(job, backend, search);
  const double searching = watch.seconds();
  job.recipe = found.recipe;
  Report report = denoise(job, output, backend, solve);
  report.risk_curves = found.curves;
  report.messages.insert(report.messages.begin(), found.messages.begin(), found.messages.end());
  report.seconds.search = searching;
  report.seconds.solve += searching;
  return report;
}

Report run_chosen(const Job& job, Sink& output, Backend& backend, const Control& control) {
  const auto [search, solve] = sharing_progress(control, output);
  const ChosenMethod chosen = choose_method(job, backend, search);
  Report report = run(chosen.applied_to(job), output, backend, solve);
  chosen.record_in(report);
  return report;
}

/// For each group: its strength over the default one, and at least 1.
std::vector<double> relative_strengths(const Plan& plan) {
  Job plain = plan.job;
  plain.recipe.strength = 1;
  plain.recipe.noise = plan.noise.settings;
  for (const std::string& flag : plan.method->strengths) plain.recipe.parameters.erase(flag);
  // A default strength may be refused together with this, and does not depend on it.
  plain.recipe.parameters.erase("nonneg");
  const Plan usual = plan_for(plain);
  std::vector<double> ratios(plan.groups.size(), 1);
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    if (plan.groups[i].strength > usual.groups[i].strength)
      ratios[i] = plan.groups[i].strength / usual.groups[i].strength;
  }
  return ratios;
}

double margin_of(const Plan& plan, const ChannelGroup& group, double strength, int axis,
                 double weight) {
  const Method& method = *plan.method;
  if (!method.iterates()) {
    const FilterNeeds needs = method.filter(group.problem);
    // One more, since an unusable voxel is filled from its neighbours.
    return 1 + (axis == 2 && group.problem.axes() == 3 ? needs.slice_reach : needs.reach);
  }
  return method.margin != nullptr ? method.margin(group.problem.settings, strength, weight)
                                  : 4 * strength * weight;
}

}  // namespace

Recipe resolve(const Job& job) { return plan_for(job).recipe; }

Index memory_needed(const Job& job, const Backend& backend) {
  return frame_memory(plan_for(job), backend);
}

bool should_stream(const Job& job, DType result, const Backend& backend) {
  const Plan plan = plan_for(job);
  if (!frames_fit(plan, backend)) return true;
  const Index bytes =
      plan.region.size.count() * (size_of(job.input->info().dtype) + size_of(result));
  if (job.memory_limit == 0 && bytes <= kSmallMemory) return false;
  return bytes > budget_for(job, backend, Ranks()).host;
}

Region with_margin(const Job& job, const Region& region) {
  Job whole_image = job;
  whole_image.region.reset();
  const Plan plan = plan_for(whole_image);
  const Shape& sizes = plan.region.size;
  const auto weights = plan.axes.weights(spacing_of(plan.job));
  const std::vector<double> strengths = relative_strengths(plan);
  std::array<Index, 3> margin{};
  for (int axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 0; plan.axes.smooths(axis) && i < plan.groups.size(); ++i) {
      const double voxels = margin_of(plan, plan.groups[i], strengths[i], axis, weights[axis]);
      margin[axis] = std::max(margin[axis], static_cast<Index>(std::min(std::ceil(voxels), 1e15)));
    }
  }
  Index frames = 0;
  for (std::size_t i = 0; plan.axes.is_series() && i < plan.groups.size(); ++i)
    frames = std::max<Index>(frames, plan.method->filter(plan.groups[i].problem).frame_reach);
  return plan.axes.exchanged(
      widened(plan.axes.exchanged(region),
              {.t = frames,
               .c = plan.method->couples_channels || plan.groups.front().count > 1 ? sizes.c : 0,
               .z = margin[2],
               .y = margin[1],
               .x = margin[0]},
              plan.region));
}

Report denoise(const Job& job, Sink& output, Backend& backend, const Control& control) {
  if (job.recipe.method == kAutoMethod) return run_chosen(job, output, backend, control);
  return job.recipe.auto_lambda ? run_automatic(job, output, backend, control)
                                : run(job, output, backend, control);
}

}  // namespace quell
