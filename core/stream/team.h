#pragma once

#include <string>
#include <vector>

#include "core/portable.h"

namespace quell {

/// The processes that share one job. As it stands, a team of one.
class Team {
 public:
  virtual ~Team() = default;

  /// Waits for every rank, and returns what each gave, in order of rank.
  virtual std::vector<std::string> gather(const std::string& own) { return {own}; }

  bool takes(Index turn) const { return turn % size == rank; }

  int rank = 0, size = 1;
  /// How many ranks use this one's host memory, and its device.
  int on_host = 1, on_device = 1;
};

}  // namespace quell
