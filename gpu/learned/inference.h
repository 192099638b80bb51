#pragma once

#include <optional>

#include "core/learned/schedule.h"
#include "gpu/runtime.h"

namespace quell::gpu {

/// Runs a network on volumes up to one size. The device and the stream must outlive it.
class Inference {
 public:
  /// Residual blocks are fused if `may_fuse`, and if the device has the shared memory.
  Inference(const learned::Network& network, const std::array<Index, 3>& size, const Device& device,
            cudaStream_t stream, const learned::TileLimits& limits = learned::kGpuLimits,
            bool may_fuse = true);

  /// Only queues the work.
  void run(const learned::Volume& volume, const learned::NoiseKind& noise,
           const learned::Proceed& proceed);

 private:
  struct Weights;

  static const Weights& weights_of(const learned::Network& network, bool fuses);
  void convolve(const learned::Pass& pass) const;
  void run_block(const learned::Pass& pass) const;

  const learned::Network& network_;
  bool fuses_;
  const Weights& packed_;
  learned::Schedule schedule_;
  const Device& device_;
  cudaStream_t stream_;
  DeviceBytes scratch_, biases_;
  const std::byte* weights_;
  /// What each may take if kResidentTeams are to fit.
  int shared_bytes_per_team_;
  /// What `biases_` are for.
  std::optional<learned::NoiseKind> noise_;
};

}  // namespace quell::gpu
