#include "core/solve/solver_cache.h"

#include <algorithm>

namespace quell {
namespace {

/// Three planes in each of four channels.
constexpr std::size_t kMostEntries = 12;
constexpr Index kMostBytes = Index{4} << 30;

}  // namespace

std::vector<const Source*> SolverCache::images_of(const Job& job) {
  std::vector images{job.input};
  for (const auto& [name, input] : job.named_inputs) images.push_back(input.image);
  return images;
}

std::unique_ptr<Solver> SolverCache::take(const Problem& problem, const Region& part,
                                          const NoiseSettings& noise) {
  const auto found = std::ranges::find(entries_, part, &Entry::part);
  if (found == entries_.end()) return nullptr;
  Entry entry = std::move(*found);
  entries_.erase(found);
  return entry.noise == noise && entry.solver->adopt(problem) ? std::move(entry.solver) : nullptr;
}

void SolverCache::keep(std::unique_ptr<Solver> solver, const Region& part,
                       const NoiseSettings& noise) {
  const Index bytes = backend_->memory_needed(solver->problem());
  entries_.push_back({std::move(solver), part, noise, bytes});
  Index held = 0;
  for (const Entry& entry : entries_) held += entry.bytes;
  // Asking for the free memory takes as long as a small preview, and most take back what they held.
  if (held > held_) allowed_ = std::min(kMostBytes, backend_->free_memory() / 8);
  for (; held > allowed_ || entries_.size() > kMostEntries; entries_.pop_front())
    held -= entries_.front().bytes;
  held_ = held;
}

}  // namespace quell
