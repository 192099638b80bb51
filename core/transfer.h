#pragma once

#include <algorithm>
#include <vector>

#include "core/resolve.h"
#include "core/solver.h"

namespace quell {

/// Cuts a region into pieces of about `voxels` in each channel, in storage order. A piece holds
/// whole volumes, or whole planes of one volume where `cut_volumes` allows it.
std::vector<Region> split(const Region& region, Index voxels, bool cut_volumes);

/// Moves samples between a job's images and its solvers, and adds what it counts and the time that
/// it takes to the report. Regions are in the input's coordinates.
class Transfer {
 public:
  Transfer(const Job& job, const Plan& plan, Sink& output, std::stop_token stop, Report& report)
      : job_(job), plan_(plan), output_(output), stop_(std::move(stop)), report_(report) {}

  /// Fills the solver's inputs, with stand-ins for unusable voxels.
  void load(Solver& solver, const ChannelGroup& group, const Region& part);
  /// In place of load(), for a solver that still holds a part with no unusable voxels.
  void take_as_loaded(const ChannelGroup& group) { has_unusable_.assign(group.count, false); }
  bool found_unusable() const { return std::ranges::count(has_unusable_, true) > 0; }
  /// Writes whole planes of the part that was last loaded, with its unusable voxels put back.
  void store(Solver& solver, const Region& part, const Region& planes);
  /// The solver's iterate on any region inside the part.
  static Image peek(Solver& solver, const Region& part, const Region& region);
  /// Writes the input as it is, or with its negative values raised to 0.
  void copy(const Region& region, bool nonneg);

  /// Unusable values that the output's type has no way to hold.
  Index lost_non_finite() const { return lost_non_finite_; }

 private:
  struct Input {
    const Source& source;
    int number;
    double median;
  };

  Index load_channel(Solver& solver, const Input& input, const Region& region, Index first);
  void load_mended(Solver& solver, const Input& input, const Region& region, Index first);
  void put_back(const Solver& solver, int channel, const Region& slab, std::byte* samples);
  std::vector<double> read_stored(const Source& source, const Region& region);
  /// The part of the output that holds `region`, which may be no part of it.
  std::optional<Region> in_output(const Region& region) const;
  void throw_if_stopped() const;

  const Job& job_;
  const Plan& plan_;
  Sink& output_;
  std::stop_token stop_;
  Report& report_;
  std::vector<bool> has_unusable_;
  Index lost_non_finite_ = 0;
};

}  // namespace quell
