#pragma once

#include "core/solve/transfer.h"
#include "core/stream/cut.h"
#include "core/stream/progress_log.h"
#include "core/stream/stream_plan.h"

namespace quell {

/// How a job is cut, with one entry for each channel group.
struct Schedule {
  std::vector<Cut> cuts;
  std::vector<Fit> fits;
  TransferOptions transfer;
  /// Whether whole frames are read ahead.
  bool reads_ahead = false;
};

/// What a streamed job may take. Its scratch is left at 0.
Budget budget_for(const Job& job, const Backend& backend, const Ranks& ranks);

/// The most that one frame of any channel group takes on the device.
Index frame_memory(const Plan& plan, const Backend& backend);
bool frames_fit(const Plan& plan, const Backend& backend);

/// For a job whose frames fit.
Schedule schedule_in_memory(const Plan& plan, const Backend& backend);
/// The same, with reading and writing beside the solve as far as memory allows. With `may_slide`,
/// a large frame on a GPU goes through a sliding window, which has no checkpoints but its last.
Schedule schedule_overlapped(const Plan& plan, DType result, Backend& backend, bool may_slide);

struct Streaming {
  Workspace& workspace;
  Ranks& ranks;
  ProgressLog& progress_log;
  /// Whether the job is one that ranks share, even if there is only one.
  bool is_shared = false;
};

/// Begins the progress log, and takes the cuts from there, where rank 0 or an earlier attempt left
/// them. Throws OutOfMemory for a budget that cannot work.
Schedule schedule_stream(const Plan& plan, DType result, Backend& backend,
                         const Streaming& streaming, const std::stop_token& stop);

}  // namespace quell
