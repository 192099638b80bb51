#include "core/solver.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "core/error.h"

namespace quell {
namespace {

constexpr Index kMostRows = Index{1} << 30;

}  // namespace

Layout::Layout(const Problem& problem, int row_multiple) : program(stencil::program_for(problem)) {
  if (problem.size[0] > kMostRows ||
      problem.size[1] * problem.size[2] * problem.frames > kMostRows) {
    throw Error(fmt::format("Quell solves at most {0} rows of {0} voxels at once.", kMostRows));
  }
  for (int a = 0; a < problem.axes(); ++a) {
    const int along = a == problem.axes() - 1 ? 2 : a;
    grid.size[along] = static_cast<int>(problem.size[a]);
    grid.weight[along] = static_cast<float>(problem.weights[a]);
    grid.parity ^= static_cast<int>(problem.origin[a] & 1);
  }
  grid.frames = static_cast<int>(problem.frames);
  grid.pitch = round_up(grid.size[0], row_multiple);
  // An odd multiple, so that the same voxel of each field falls in a different cache set.
  grid.field_stride = round_up(grid.frames * grid.frame_stride(), 2 * kGap) + kGap;
}

Solver::Solver(Problem problem, const Layout& layout, std::unique_ptr<Executor> executor)
    : problem_(std::move(problem)),
      program_(layout.program),
      executor_(std::move(executor)),
      sweep_{layout.grid} {
  const auto field = [&](int number) { return executor_->memory() + layout.field_offset(number); };
  const stencil::FieldCounts& counts = program_.counts;
  sweep_.fields = {field(0), field(counts.constants), field(counts.stored()),
                   counts.previous > 0 ? field(counts.constants + counts.state) : nullptr};
  for (int c = 0; c < problem_.channels(); ++c) {
    sweep_.centres[c] = static_cast<float>(problem_.centres[c] / problem_.scale);
  }
}

int Solver::stride() const {
  return program_.footprint != nullptr ? executor_->pass_depth(1 << 20) : 1;
}

Scaling Solver::normalisation(int input, const Scaling& stored) const {
  const bool is_guide = input == problem_.channels();
  const double centre = is_guide ? problem_.guide_centre : problem_.centres[input];
  const double scale = is_guide ? problem_.guide_scale : problem_.scale;
  return {stored.slope / scale, (stored.intercept - centre) / scale};
}

Index Solver::load(int input, Index first, Index count, const std::byte* samples,
                   const Encoding& encoding) {
  float* field = sweep_.fields.constants + input * sweep_.grid.field_stride;
  return executor_->upload(
      {field, first, count, encoding.dtype, normalisation(input, encoding.scaling)}, samples);
}

bool Solver::adopt(const Problem& problem) {
  const auto loaded = [](const Problem& p) {
    return std::tie(p.method, p.size, p.origin, p.weights, p.frames, p.centres, p.scale,
                    p.guide_centre, p.guide_scale);
  };
  if (loaded(problem) != loaded(problem_)) return false;
  const stencil::Program program = stencil::program_for(problem);
  if (program.variant.option != program_.variant.option ||
      program.field_count() != program_.field_count())
    return false;
  problem_ = problem;
  return true;
}

void Solver::take_coefficients() {
  coefficients_ = program_.coefficients(problem_, iteration_, carried_);
}

void Solver::start() {
  executor_->heed(problem_.stop);
  iteration_ = 0;
  output_is_formed_ = false;
  take_coefficients();
  executor_->sweep(stencil::kStartSweep, sweep_, coefficients_);
  executor_->wait();
}

void Solver::advance(int iterations, bool will_measure) {
  output_is_formed_ = false;
  std::vector<stencil::PackedCoefficients> levels;
  for (const int end = iteration_ + iterations; iteration_ < end;) {
    levels.resize(program_.footprint != nullptr ? executor_->pass_depth(end - iteration_) : 1);
    for (auto& level : levels) {
      take_coefficients();
      level = coefficients_;
      ++iteration_;
    }
    if (program_.footprint != nullptr) {
      stencil::Fields fields = sweep_.fields;
      if (!will_measure || iteration_ < end) fields.previous = nullptr;
      executor_->march(fields, levels);
      std::swap(sweep_.fields.state, sweep_.fields.spare);
    } else {
      for (int stage = 0; stage < program_.stage_count; ++stage) {
        executor_->sweep(stencil::kFirstStageSweep + stage, sweep_, coefficients_);
      }
    }
  }
  executor_->wait();
}

std::vector<stencil::Tally<double>> Solver::measure() {
  auto tallies = executor_->measure(sweep_, coefficients_);
  if (program_.finish != nullptr) {
    for (auto& tally : tallies) program_.finish(tally, coefficients_);
  }
  return tallies;
}

Index Solver::store(int channel, Index first, Index count, std::byte* samples,
                    const Encoding& encoding) {
  if (!std::exchange(output_is_formed_, true))
    executor_->sweep(stencil::kOutputSweep, sweep_, coefficients_);
  const auto [slope, intercept] = encoding.scaling;
  const Scaling scaling{problem_.scale / slope, (problem_.centres[channel] - intercept) / slope};
  float* field = sweep_.fields.spare + channel * sweep_.grid.field_stride;
  return executor_->download({field, first, count, encoding.dtype, scaling}, samples);
}

}  // namespace quell
