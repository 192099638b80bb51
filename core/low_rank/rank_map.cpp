#include "core/low_rank/rank_map.h"

#include "core/denoise.h"
#include "core/image/regions.h"
#include "core/low_rank/schedule.h"
#include "core/solve/transfer.h"
#include "core/stream/schedule.h"

namespace quell::low_rank {
namespace {

/// The ranks of a plan's region in one group.
Image ranks_in(const Plan& plan, const ChannelGroup& group, Backend& backend,
               const std::stop_token& stop) {
  Region part = plan.region;
  part.origin.c = group.first;
  part.size.c = group.count;
  Image ranks(plan.axes.channel_in(part, 0).size, DType::float32);
  if (group.is_idle) {
    std::ranges::fill(ranks.samples<float>(), static_cast<float>(group.problem.channels()));
    return ranks;
  }
  Problem problem = group.problem;
  problem.frames = plan.axes.frames_in(part);
  problem.settings[kRankOnly] = true;
  problem.stop = stop;
  const std::unique_ptr<Solver> solver = backend.make_solver(problem);
  Image no_output(Shape{}, DType::float32);
  Transfer(plan, no_output, backend, stop).load(*solver, group, part, part);
  solver->start();
  if (stop.stop_requested()) throw Cancelled();
  // This scaling undoes the solver's own.
  solver->store(0, 0, ranks.info().sizes.count(), ranks.data(),
                {DType::float32, {problem.scale, problem.centres[0]}});
  return ranks;
}

/// The largest box at the image's start that fits the memory with its margins, in whole rows.
Shape slab_size(Job job, Shape size, const Backend& backend) {
  const Shape sizes = size;
  const Index budget = budget_for(job, backend, Ranks()).device;
  while (size.z * size.y > 1) {
    job.region =
        with_margin(job, {{.z = (sizes.z - size.z) / 2, .y = (sizes.y - size.y) / 2}, size});
    const Plan plan = plan_for(job);
    if (frame_memory(plan, backend) * plan.axes.frames_in(plan.region) <= budget) break;
    Index& longest = size.z >= size.y || (size.z > 1 && plan.axes.slicewise()) ? size.z : size.y;
    longest = divide_up<Index>(longest, 2);
  }
  return size;
}

}  // namespace

ImageInfo rank_map_info(ImageInfo input) {
  Shape& sizes = input.sizes;
  sizes.c = !is_series(sizes) ? 1 : input.alpha && sizes.c > 1 ? sizes.c - 1 : sizes.c;
  if (is_series(sizes)) sizes.t = 1;
  input.dtype = DType::float32;
  input.scaling = {};
  input.rgb = input.alpha = false;
  input.array_axes.clear();
  input.fill_ranges.clear();
  return input;
}

Image rank_map(const Job& given, Backend& backend, const std::stop_token& stop) {
  Job job = surveyed(given);
  job.region.reset();
  const Plan all = plan_for(job);
  const Shape& sizes = all.region.size;
  const ImageInfo info = rank_map_info(job.input->info());
  Image map(info);

  const Shape slab = slab_size(job, sizes, backend);
  for (Index z = 0; z < sizes.z; z += slab.z) {
    for (Index y = 0; y < sizes.y; y += slab.y) {
      Region wanted = widened({{.z = z, .y = y}, slab}, {}, all.region);
      job.region = with_margin(job, wanted);
      const Plan plan = plan_for(job);
      wanted.size.t = info.sizes.t;
      wanted.size.c = 1;
      for (Index c = 0; c < info.sizes.c; ++c) {
        const Image ranks = load(ranks_in(plan, plan.groups[c], backend, stop),
                                 {wanted.origin - plan.region.origin, wanted.size});
        map.write(channel_of(wanted, c), ranks.data());
      }
    }
  }
  return map;
}

}  // namespace quell::low_rank
