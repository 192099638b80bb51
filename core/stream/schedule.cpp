#include "core/stream/schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/recipe/json.h"

namespace quell {
namespace {

/// With fewer frames than this, ranks share each frame. It must not depend on their number, since
/// epsilon stops a whole frame and a shared one by different rules.
constexpr Index kManyFrames = 32;
constexpr Index kMostRows = Index{1} << 30;
/// A frame of so many voxels is not held whole in a buffer, and is worth a sliding window.
constexpr Index kLargeFrame = Index{1} << 26;
/// With fewer voxels, a job is done before threads would pay.
constexpr Index kFewVoxels = Index{1} << 22;
constexpr Index kWriteBehindBytes = Index{256} << 20;
constexpr ProgressLog::Key kCutsKey{-1};

Index limit_on_host(const Job& job) {
  return job.memory_limit - std::min(job.source_cache, job.memory_limit / kCacheShare);
}

Index limit_on_device(const Job& job, const Backend& backend) {
  return backend.uses_host_memory() ? limit_on_host(job) : job.memory_limit;
}

Index allowed_on_device(const Job& job, const Backend& backend, Index wanted) {
  // Asking for the free memory takes longer than a small solve.
  const Index free = wanted <= kSmallMemory ? wanted : backend.free_memory();
  return job.memory_limit > 0 ? std::min(limit_on_device(job, backend), free) : free;
}

/// Everything that decides the result's bits, as far as it can be told without reading it all.
std::string identity_of(const Plan& plan, const Backend& backend) {
  std::string text = fmt::format("Quell {} on the {}: {}\n{}\n", QUELL_VERSION,
                                 backend.uses_host_memory() ? "CPU" : "GPU",
                                 describe(plan.job.input->info().sizes), to_json(plan.recipe));
  for (const ChannelGroup& group : plan.groups) {
    text += fmt::format("{} {} {}\n", fmt::join(group.medians, " "), group.problem.scale,
                        fmt::join(group.problem.weights, " "));
  }
  return text;
}

Budget least_of_ranks(const Budget& own, Ranks& ranks) {
  Budget least = own;
  for (const std::string& text : ranks.gather(Packet().put(own.device).put(own.host).rest())) {
    Packet packet(text);
    least.device = std::min(least.device, packet.take<Index>());
    least.host = std::min(least.host, packet.take<Index>());
  }
  return least;
}

/// Takes what it needs from the budget.
TransferOptions transfer_within(Budget& budget, const Plan& plan, const Backend& backend) {
  const Index bytes = DeviceNoise::memory_needed(plan);
  const bool noise_on_device = DeviceNoise::serves(plan, backend) && 8 * bytes <= budget.device;
  if (noise_on_device) budget.device -= bytes;
  return {.write_queue_bytes = 1,
          .buffers_on_device = budget.holds_buffers_on(backend),
          .noise_on_device = noise_on_device};
}

using Cutters = std::vector<std::optional<Cutter>>;

std::vector<Cut> choose_cuts(const Plan& plan, const Cutters& cutters, Backend& backend,
                             bool is_shared, const std::stop_token& stop) {
  std::vector<Cut> cuts(cutters.size());
  bool in_pieces = is_shared && plan.axes.frames_in(plan.region) < kManyFrames;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    if (const auto& cutter = cutters[i]) {
      cuts[i] = cutter->whole_frames();
      in_pieces |= cuts[i].frames == 0;
    }
  }
  for (std::size_t i = 0; in_pieces && i < cuts.size(); ++i) {
    const auto& cutter = cutters[i];
    if (!cutter) continue;
    const ChannelGroup& group = plan.groups[i];
    const bool may_stop =
        plan.method->iterates() && (plan.recipe.epsilon > 0 || plan.recipe.max_error > 0);
    const Stop end =
        may_stop ? stop_on_samples(plan, group, backend, stop) : Stop{group.iterations};
    cuts[i] = cutter->pieces(end.iterations);
    cuts[i].reason = static_cast<Index>(end.reason);
  }
  return cuts;
}

/// Empty unless every group that is solved can slide.
std::optional<Schedule> sliding_schedule(const Plan& plan, DType result, Backend& backend) {
  Budget budget = budget_for(plan.job, backend, Ranks());
  Schedule schedule{.transfer = transfer_within(budget, plan, backend)};
  for (const ChannelGroup& group : plan.groups) {
    schedule.cuts.push_back({.iterations = group.iterations});
    Fit& fit = schedule.fits.emplace_back();
    if (!plan.solves(group)) continue;
    if (group.is_unstable() || needs_draft(plan, group, {})) return {};
    // Each step repeats the planes that lead up to it, and the first and last overlap nothing.
    const Index steps = plan.method->iterates() ? 6 : 4;
    const Index planes = group.problem.size[group.problem.axes() - 1];
    const std::optional<Fit> found = Cutter(plan, group, result, backend, budget, 1)
                                         .fit_with(schedule.cuts.back(), divide_up(planes, steps));
    if (!found) return {};
    fit = *found;
    schedule.transfer.write_queue_bytes =
        std::max(schedule.transfer.write_queue_bytes, 2 * fit.write_queue_bytes);
  }
  return schedule;
}

}  // namespace

Budget budget_for(const Job& job, const Backend& backend, const Ranks& ranks) {
  // The rest is left to the page cache, and to the GPU's own needs.
  const Index host = available_host_memory() / 4 * 3 / ranks.on_host;
  const Index device =
      backend.uses_host_memory() ? host : backend.free_memory() / 10 * 9 / ranks.on_device;
  if (job.memory_limit == 0) return {device, host};
  return {.device = std::min(device, limit_on_device(job, backend)),
          .host = std::min(host, limit_on_host(job)),
          .given = job.memory_limit <= std::min(device, host) ? job.memory_limit : 0};
}

Index frame_memory(const Plan& plan, const Backend& backend) {
  Index bytes = 0;
  for (const ChannelGroup& group : plan.groups) {
    if (plan.solves(group)) bytes = std::max(bytes, backend.memory_needed(group.problem));
  }
  return bytes;
}

bool frames_fit(const Plan& plan, const Backend& backend) {
  const auto& size = plan.groups.front().problem.size;
  if (size[1] * size[2] > kMostRows) return false;
  Index bytes = frame_memory(plan, backend);
  // Restoring a plane's photon count takes a buffer of that plane.
  if (backend.uses_host_memory() && plan.noise.keeps_photons(0, plan.job.input->info().sizes.c))
    bytes += plan.region.size.y * plan.region.size.x * Index{sizeof(double)};
  return bytes <= allowed_on_device(plan.job, backend, bytes);
}

Schedule schedule_in_memory(const Plan& plan, const Backend& backend) {
  Schedule schedule{.fits = std::vector<Fit>(plan.groups.size())};
  Index most_frames = 1;
  for (const ChannelGroup& group : plan.groups) {
    Problem problem = group.problem;
    problem.frames = std::min(most_frames_at_once(group), plan.axes.frames_in(plan.region));
    for (; problem.frames > 1 && plan.solves(group); problem.frames /= 2) {
      const Index bytes = backend.memory_needed(problem);
      if (bytes <= allowed_on_device(plan.job, backend, bytes)) break;
    }
    schedule.cuts.push_back({.iterations = group.iterations, .frames = problem.frames});
    most_frames = std::max(most_frames, problem.frames);
  }
  if (DeviceNoise::serves(plan, backend)) {
    const Index bytes =
        frame_memory(plan, backend) * most_frames + DeviceNoise::memory_needed(plan);
    schedule.transfer.noise_on_device = bytes <= allowed_on_device(plan.job, backend, bytes);
  }
  return schedule;
}

Schedule schedule_overlapped(const Plan& plan, DType result, Backend& backend, bool may_slide) {
  Schedule schedule = schedule_in_memory(plan, backend);
  const Problem& problem = plan.groups.front().problem;
  if (plan.job.memory_limit > 0 || plan.region.size.count() < kFewVoxels) return schedule;
  const bool is_large = problem.frame_voxels() * problem.channels() >= kLargeFrame;
  if (is_large && may_slide && !backend.uses_host_memory() && plan.recipe.epsilon == 0 &&
      plan.recipe.max_error == 0) {
    if (std::optional<Schedule> sliding = sliding_schedule(plan, result, backend)) return *sliding;
  }
  // Two parts of each input at most, as doubles, and the queue.
  const Index part = is_large ? 0 : schedule.cuts.front().frames * problem.frame_voxels();
  const Index buffers =
      2 * part * (problem.channels() + std::ssize(problem.inputs)) * Index{sizeof(double)} +
      kWriteBehindBytes;
  const Index solver = frame_memory(plan, backend) * schedule.cuts.front().frames +
                       (schedule.transfer.noise_on_device ? DeviceNoise::memory_needed(plan) : 0);
  if (2 * buffers + solver > backend.free_memory() || 2 * buffers > available_host_memory())
    return schedule;
  schedule.transfer.write_queue_bytes = kWriteBehindBytes;
  schedule.reads_ahead = !is_large;
  schedule.transfer.buffers_on_device = !backend.uses_host_memory();
  return schedule;
}

Schedule schedule_stream(const Plan& plan, DType result, Backend& backend,
                         const Streaming& streaming, const std::stop_token& stop) {
  const auto& [workspace, ranks, progress_log, is_shared] = streaming;
  progress_log.begin(identity_of(plan, backend));
  Budget budget = least_of_ranks(budget_for(plan.job, backend, ranks), ranks);
  budget.scratch = workspace.room();
  Schedule schedule{.transfer = transfer_within(budget, plan, backend), .reads_ahead = true};
  Cutters cutters(plan.groups.size());
  for (std::size_t i = 0; i < cutters.size(); ++i) {
    if (plan.solves(plan.groups[i]))
      cutters[i].emplace(plan, plan.groups[i], result, backend, budget, ranks.size);
  }

  if (ranks.rank == 0 && !progress_log.find(kCutsKey)) {
    ProgressLog::Entry entry;
    for (const Cut& cut : choose_cuts(plan, cutters, backend, is_shared, stop))
      entry.figures.put(cut);
    progress_log.note(kCutsKey, entry);
  }
  progress_log.exchange();

  Packet cuts = progress_log.find(kCutsKey).value_or(ProgressLog::Entry{}).figures;
  for (const auto& cutter : cutters) {
    schedule.cuts.push_back(cuts.take<Cut>());
    schedule.fits.push_back(cutter ? cutter->fit(schedule.cuts.back()) : Fit{});
    schedule.transfer.write_queue_bytes =
        std::max(schedule.transfer.write_queue_bytes, schedule.fits.back().write_queue_bytes);
  }
  return schedule;
}

}  // namespace quell
