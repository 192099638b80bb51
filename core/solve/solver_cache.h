#pragma once

#include <list>

#include "core/device/backend.h"
#include "core/device/solver.h"
#include "core/solve/job.h"

namespace quell {

/// Keeps solvers, with their inputs on the device, from one job to the next, so that moving a
/// slider costs neither an allocation nor an upload. For one thread at a time.
class SolverCache {
 public:
  /// The job's images and the back end must outlive the cache, and the images must not change.
  SolverCache(const Job& job, const Backend& backend)
      : images_(images_of(job)), backend_(&backend) {}

  bool serves(const Job& job, const Backend& backend) const {
    return images_of(job) == images_ && &backend == backend_;
  }

  /// A solver for `problem` that already holds `part`, stabilised and despeckled as `noise` asks,
  /// or null.
  std::unique_ptr<Solver> take(const Problem& problem, const Region& part,
                               const NoiseSettings& noise);
  /// Drops the oldest solvers, or this one, to stay within a small share of the device's memory.
  void keep(std::unique_ptr<Solver> solver, const Region& part, const NoiseSettings& noise);

 private:
  struct Entry {
    std::unique_ptr<Solver> solver;
    Region part;
    NoiseSettings noise;
    Index bytes = 0;
  };

  static std::vector<const Source*> images_of(const Job& job);

  std::vector<const Source*> images_;
  const Backend* backend_;
  std::list<Entry> entries_;
  /// After the last keep().
  Index held_ = 0, allowed_ = 0;
};

}  // namespace quell
