#pragma once

#include <list>

#include "core/backend.h"
#include "core/noise_settings.h"
#include "core/solver.h"

namespace quell {

/// Keeps solvers, with their inputs on the device, from one job to the next, so that moving a
/// slider costs neither an allocation nor an upload. For one thread at a time.
class SolverCache {
 public:
  /// All three must outlive the cache, and the images must not change.
  SolverCache(const Source& input, const Source* guide, const Backend& backend)
      : input_(&input), guide_(guide), backend_(&backend) {}

  bool serves(const Source* input, const Source* guide, const Backend& backend) const {
    return input == input_ && guide == guide_ && &backend == backend_;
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

  const Source *input_, *guide_;
  const Backend* backend_;
  std::list<Entry> entries_;
};

}  // namespace quell
