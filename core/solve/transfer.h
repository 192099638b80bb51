#pragma once

#include <optional>
#include <vector>

#include "core/device/solver.h"
#include "core/noise/restoring.h"
#include "core/solve/device_noise.h"
#include "core/solve/read_ahead.h"
#include "core/solve/write_queue.h"

namespace quell {

/// Of the values that were written.
struct Counts {
  /// Unusable ones, and those of them that the output's type has no way to hold.
  Index non_finite = 0, lost = 0;
  Index clipped = 0, despeckled = 0;

  Counts& operator+=(const Counts& other);
};

struct TransferOptions {
  /// With some, writing goes on behind the solver.
  Index write_queue_bytes = 0;
  /// Whether samples also wait on the device, so that transfers go on beside the kernels.
  bool buffers_on_device = false;
  /// Whether a DeviceNoise follows the noise model, in place of the host.
  bool noise_on_device = false;
};

/// Moves samples between a job's images and its solvers, through the noise model. Regions are in
/// the input's coordinates, and `held` is the one that a solver holds.
class Transfer {
 public:
  Transfer(const Plan& plan, Sink& output, Backend& backend, std::stop_token stop,
           const TransferOptions& options = {});

  /// Starts to read what a later load() will want.
  void expect(const Region& wanted);
  /// Fills the solver's inputs, with stand-ins for unusable voxels. `wanted` is one run of `held`.
  void load(Solver& solver, const ChannelGroup& group, const Region& held, const Region& wanted);
  bool found_unusable() const { return !flawed_.empty(); }
  /// For when nothing that was loaded is still to be stored.
  void forget_unusable() { flawed_.clear(); }

  /// Writes whole rows of the result, with the unusable voxels put back.
  void store(Solver& solver, const Region& held, const Region& wanted);
  /// The solver's iterate on any region inside `held`.
  Image peek(Solver& solver, const Region& held, const Region& region) const;
  /// Writes the input as it is, or with its negative values raised to 0.
  void copy(const Region& region, bool nonneg);

  /// A frame whose planes are solved in pieces is stored to a draft, and restored from there, if
  /// the noise model takes only whole planes.
  DType draft_dtype() const { return input_.info().dtype; }
  void store_draft(Solver& solver, const Region& held, const Region& wanted, Sink& draft,
                   const Region& frame);
  void restore_draft(const Source& draft, const Region& frame, const Region& plane);

  /// Calls `take` once all so far is written, with the counts since the last such call.
  void then(std::function<void(const Counts&)> take);
  WriteQueue& write_queue() { return write_queue_; }
  /// The time that the solver's thread spent, or waited.
  Seconds& seconds() { return seconds_; }

 private:
  struct Input {
    const Source& source;
    int number;
    double median;
  };

  void load_channel(Solver& solver, const Input& input, const Region& region, Index first);
  /// Null where the samples must be read first.
  const std::byte* view_of(const Source& source, const Region& slab);
  void load_mended(Solver& solver, const Input& input, const Region& region, Index first);
  /// `covered` is the part of the input that the sink stands for.
  void store_to(Sink& sink, const Region& covered, Solver& solver, const Region& held,
                const Region& wanted, Index slab_voxels);
  void put_back(const Solver& solver, int channel, const Region& slab, const Encoding& encoding,
                std::byte* samples);
  std::vector<double> read_stored(const Source& source, const Region& region);
  Index slab_voxels(Index channel) const;
  void throw_if_stopped() const;

  const Plan& plan_;
  std::stop_token stop_;
  Index write_queue_bytes_;
  Backend& backend_;
  /// Null unless samples wait there.
  Backend* device_;
  Sink& result_;
  /// One for the thread that reads, and one for the thread that writes.
  std::optional<DeviceNoise> reading_noise_, writing_noise_;
  Losses device_losses_;
  std::optional<TreatedSource> treated_;
  std::optional<RestoringSink> restoring_;
  ReadAhead input_;
  std::map<std::string, ReadAhead> named_inputs_;
  Sink& output_;
  /// The parts of the input that were loaded with unusable voxels.
  std::vector<Region> flawed_;
  Counts counts_;
  Seconds seconds_;
  /// Last, since its thread uses the others.
  WriteQueue write_queue_;
};

}  // namespace quell
