#pragma once

#include <memory>
#include <string>

#include "core/device/device_buffer.h"
#include "core/device/noise_kernels.h"

namespace quell {

struct Problem;
class Solver;

/// A device that can solve. Several threads may use one back end at once, each with its own solver.
class Backend {
 public:
  virtual ~Backend() = default;

  /// As --device takes it: "cpu" or "gpu:0".
  virtual std::string id() const = 0;
  /// "AVX-512, 2 threads" or "NVIDIA H100 80GB HBM3".
  virtual std::string description() const = 0;

  bool uses_host_memory() const { return id() == "cpu"; }
  virtual Index free_memory() const = 0;
  virtual Index memory_needed(const Problem& problem) const = 0;
  virtual std::unique_ptr<Solver> make_solver(const Problem& problem) = 0;
  /// Null where the device uses the host's memory.
  virtual std::unique_ptr<DeviceBuffer> make_buffer(Index /*bytes*/) { return nullptr; }
  /// Where it has none, the host follows the noise model.
  virtual bool has_noise_kernels() const { return false; }
  virtual std::unique_ptr<NoiseKernels> make_noise_kernels() { return nullptr; }
  /// While the result lives, the memory that one solver frees is kept for the next, however much.
  [[nodiscard]] virtual std::shared_ptr<void> keep_memory() { return {}; }
  /// Throws Error if a fault has left the device unusable for this process.
  virtual void check_usable() const {}
};

}  // namespace quell
