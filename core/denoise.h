#pragma once

#include <functional>
#include <optional>
#include <span>
#include <stop_token>

#include "core/backend.h"
#include "core/error.h"
#include "core/image.h"
#include "core/report.h"
#include "core/stream/stream_plan.h"
#include "core/survey.h"

namespace quell {

class SolverCache;
class Team;
class Workspace;

class Diverged : public Error {
 public:
  using Error::Error;
};

struct Job {
  const Source* input = nullptr;
  Recipe recipe;
  /// For methods that need one: on the input's grid, with one channel and frame or the input's.
  const Source* guide = nullptr;
  /// Solves only this part, with the defaults of the whole. Its cut faces act as borders, so a
  /// caller who wants the whole image's result adds a margin.
  std::optional<Region> region;
  /// For a preview: the output's other slices are margin, and may be left unwritten.
  std::optional<Index> only_slice;
  /// Of the input and the guide, from an earlier survey(); taken anew when empty.
  Survey survey, guide_survey;
  /// Bytes that the job may take on its device, and in buffers on the host; 0 allows all that is
  /// free. A job that needs more is streamed.
  Index memory_limit = 0;
  /// Bytes of decoded data that the sources would like to keep. Up to a kCacheShare-th of
  /// `memory_limit` is left to them.
  Index source_cache = 0;
  /// Used if it was made for this input, guide and back end.
  SolverCache* cache = nullptr;
};

/// Valid only during the call that receives it.
struct Progress {
  /// Of the whole job, from 0 to 1, if every iteration is run.
  double fraction = 0;
  /// Frames and channels are solved in parts. The rest describes the present one.
  Region part;
  int iteration = 0, iterations = 0;
  std::span<const Checkpoint> history;
  /// The present iterate on a region inside `part`, as float32. Empty while searching for lambda,
  /// and for a frame that is solved in pieces.
  std::function<Image(const Region&)> peek;
};

struct Control {
  std::stop_token stop;
  /// Called on the solving thread at each checkpoint, and several times a second between them.
  std::function<void(const Progress&)> on_progress;
  /// Whether to measure every checkpoint even when no stopping rule needs it.
  bool history = true;
  /// Called before a streamed job starts.
  std::function<void(const StreamPlan&)> on_plan;
  /// With one, the job is streamed whatever its size. A job that must be streamed without one
  /// keeps its state on the GPU or in the host's memory.
  Workspace* workspace = nullptr;
  /// Each rank solves its share, and writes only that. Needs a workspace.
  Team* team = nullptr;
};

/// The job's recipe with every parameter given its value, and its noise model fitted. An automatic
/// lambda is left for denoise() to find. Throws UsageError for a wrong recipe.
Recipe resolve(const Job& job);

/// The least memory on the back end's device with which the job runs without being streamed.
Index memory_needed(const Job& job, const Backend& backend);

/// Whether a frame exceeds the memory that the job may take, or its input and result together do.
bool should_stream(const Job& job, DType result, const Backend& backend);

/// The spacing along x, y and z that the job smooths by.
std::array<double, 3> spacing_of(const Job& job);

/// Writes the result to `output`, which has the sizes of the region or the input, and any encoding.
/// Throws Cancelled, UsageError, OutOfMemory, Diverged or Error; the back end stays usable.
Report denoise(const Job& job, Sink& output, Backend& backend, const Control& control = {});

}  // namespace quell
