#pragma once

#include <stop_token>

#include "app/cli/cluster.h"

namespace quell::cli {

/// All ranks of the job. Making one starts MPI.
class MpiCluster final : public Cluster {
 public:
  /// A wait for other ranks throws Cancelled once `stop` is requested.
  explicit MpiCluster(std::stop_token stop);

  std::vector<std::string> gather(const std::string& own) override;
  OpenedBackend open_device(const std::string& device, int threads) override;

  /// Waits for the other ranks and ends MPI. False if it was interrupted.
  bool finish();
  /// Ends every rank.
  [[noreturn]] static void abort(int status);

 private:
  std::stop_token stop_;
  std::string host_;
  std::vector<int> lengths_;
};

}  // namespace quell::cli
