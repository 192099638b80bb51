#pragma once

#include <memory>

#include "core/executor.h"
#include "core/values.h"

namespace quell {

/// One problem's fields on one device: load the inputs, start, advance, and store the output.
class Solver {
 public:
  Solver(Problem problem, const Layout& layout, std::unique_ptr<Executor> executor);

  const Problem& problem() const { return problem_; }
  int iteration() const { return iteration_; }
  /// Advancing by a multiple of this wastes no pass.
  int stride() const;

  /// From an input's stored values to the solver's units. The guide follows the channels.
  Scaling normalisation(int input, const Scaling& stored) const;
  /// Fills `count` voxels of an input from voxel `first` on. Returns how many were unusable.
  Index load(int input, Index first, Index count, const std::byte* samples,
             const Encoding& encoding);

  /// Takes on new settings if the loaded inputs and the kernels suit them. start() must follow.
  bool adopt(const Problem& problem);

  void start();
  /// `will_measure` keeps what measure() needs of the iterate before the last.
  void advance(int iterations, bool will_measure);
  /// For each frame, in the solver's units.
  std::vector<stencil::Tally<double>> measure();

  /// The present iterate, in the image's units. Returns how many values were clipped.
  Index store(int channel, Index first, Index count, std::byte* samples, const Encoding& encoding);

 private:
  void take_coefficients();

  Problem problem_;
  stencil::Program program_;
  std::unique_ptr<Executor> executor_;
  stencil::Sweep sweep_;
  stencil::PackedCoefficients coefficients_;
  double carried_ = 0;
  int iteration_ = 0;
  bool output_is_formed_ = false;
};

}  // namespace quell
