#include "app/python/resident.h"

#include <limits>

#include "app/python/sampled_survey.h"
#include "core/device/solver.h"

namespace quell::python {
namespace {

/// Up to this many voxels, only memory can keep a frame from being solved whole.
constexpr Index kModestVoxels = Index{1} << 30;

/// Claims that all memory is free, since asking the GPU costs more than a small solve.
class OptimisticBackend final : public Backend {
 public:
  explicit OptimisticBackend(Backend& backend) : backend_(backend) {}

  std::string id() const override { return backend_.id(); }
  std::string description() const override { return backend_.description(); }
  Index free_memory() const override { return std::numeric_limits<Index>::max(); }
  Index memory_needed(const Problem& problem) const override {
    return backend_.memory_needed(problem);
  }
  std::unique_ptr<Solver> make_solver(const Problem& problem) override {
    return backend_.make_solver(problem);
  }
  std::unique_ptr<DeviceBuffer> make_buffer(Index bytes) override {
    return backend_.make_buffer(bytes);
  }
  bool has_noise_kernels() const override { return backend_.has_noise_kernels(); }
  std::unique_ptr<NoiseKernels> make_noise_kernels() override {
    return backend_.make_noise_kernels();
  }
  std::shared_ptr<void> keep_memory() override { return backend_.keep_memory(); }

 private:
  Backend& backend_;
};

Report solve(const Job& job, Sink& output, Backend& backend, const Control& control) {
  if (job.memory_limit > 0 || job.input->info().sizes.count() > kModestVoxels)
    return denoise(job, output, backend, control);
  try {
    OptimisticBackend optimistic(backend);
    return denoise(job, output, optimistic, control);
  } catch (const OutOfMemory&) {
    return denoise(job, output, backend, control);
  }
}

}  // namespace

Report denoise_resident(const Job& job, Sink& output, Backend& backend, const Control& control) {
  if (const std::optional<Job> sampled =
          control.history ? std::nullopt : with_sampled_surveys(job)) {
    Report report = solve(*sampled, output, backend, control);
    // Which values are unusable, and what stands in for them, depends on the full survey.
    if (report.non_finite == 0) return report;
  }
  return solve(job, output, backend, control);
}

}  // namespace quell::python
