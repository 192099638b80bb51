#include "core/stream/trial.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/image/crops.h"
#include "core/solve/loop.h"

namespace quell {
namespace {

constexpr double kLongEnoughSeconds = 0.005;

Problem box_of(Problem problem, Index voxels) {
  for (int axis = 0, left = problem.axes(); left > 0; ++axis, --left) {
    const auto side = static_cast<Index>(std::pow(static_cast<double>(voxels), 1.0 / left));
    problem.size[axis] = std::clamp<Index>(round_up<Index>(side, 16), 1, problem.size[axis]);
    voxels /= problem.size[axis];
  }
  return problem;
}

KernelTimes time_passes(const Problem& problem, Backend& backend) {
  const std::unique_ptr<Solver> solver = backend.make_solver(problem);
  solver->clear();
  KernelTimes best{INFINITY, INFINITY, solver->stride()};
  const auto voxels = static_cast<double>(problem.frame_voxels());
  // The first time round loads the kernels.
  for (int again = 0; again < 2; ++again) {
    const Stopwatch starting;
    solver->start();
    best.start = std::min(best.start, starting.seconds() / voxels);
    const Stopwatch iterating;
    solver->advance(2 * best.depth, false);
    best.iteration = std::min(best.iteration, iterating.seconds() / voxels / (2 * best.depth));
  }
  return best;
}

Sums weighted(Sums sums, double weight) {
  for (double* sum :
       {&sums.voxels, &sums.size, &sums.step, &sums.moved, &sums.spread, &sums.energy, &sums.gap})
    *sum *= weight;
  return sums;
}

}  // namespace

KernelTimes time_kernels(const Problem& problem, Backend& backend, Index bytes) {
  for (Index voxels = std::max((1 << 15) / problem.channels(), 256);; voxels *= 8) {
    const Problem box = box_of(problem, voxels), next = box_of(problem, 8 * voxels);
    const KernelTimes times = time_passes(box, backend);
    const double seconds =
        (times.start + 2 * times.depth * times.iteration) * static_cast<double>(box.frame_voxels());
    if (seconds > kLongEnoughSeconds || next.size == box.size ||
        backend.memory_needed(next) > bytes)
      return times;
  }
}

Stop stop_on_samples(Plan plan, const ChannelGroup& group, Backend& backend,
                     const std::stop_token& stop) {
  plan.region = whole(plan.job.input->info().sizes);
  const Index voxel_bytes =
      stencil::program_for(group.problem).field_count() * Index{sizeof(float)};
  std::vector<WeightedCrop> crops =
      representative_crops(*plan.job.input, plan.axes.along_z(), kSmallMemory / 2 / voxel_bytes);
  if (crops.empty()) return {group.iterations};

  // The crops are the frames of one solver.
  Problem problem = group.problem;
  problem.size = plan.axes.frame_size(crops[0].region.size);
  problem.origin = {};
  problem.frames = std::ssize(crops);
  problem.stop = stop;
  const std::unique_ptr<Solver> solver = backend.make_solver(problem);
  Image no_output(Shape{}, DType::float32);
  Transfer transfer(plan, no_output, backend, stop);
  for (Index i = 0; i < problem.frames; ++i) {
    Region crop = crops[i].region;
    crop.origin.c = group.first;
    crop.size.c = group.count;
    Region held = crop;
    held.origin.t -= i;
    held.size.t = problem.frames;
    transfer.load(*solver, group, held, crop);
  }

  StopRule rule(plan.recipe, group.tau);
  for (solver->start(); solver->iteration() < group.iterations;) {
    const int done = solver->iteration();
    const auto tallies = solver->advance_and_measure(
        next_checkpoint(done, plan.recipe.check_every, group.iterations) - done);
    if (stop.stop_requested()) throw Cancelled();
    Sums sums;
    for (Index i = 0; i < problem.frames; ++i) {
      const double share = static_cast<double>(crops[i].counted.size.count()) /
                           static_cast<double>(crops[i].region.size.count());
      sums += weighted(Sums(tallies[i], problem), crops[i].weight * share);
    }
    check_divergence(sums, group, solver->iteration());
    if (const auto reason = rule.judge(sums)) return {solver->iteration(), *reason};
  }
  return {group.iterations};
}

}  // namespace quell
