#pragma once

#include "core/base/setting_error.h"
#include "core/device/devices.h"
#include "io/jobs/opened_job.h"

namespace quell {

/// A streamed run was stopped, and its work folder is kept.
class Suspended : public Cancelled {
 public:
  explicit Suspended(Wording sentence) : advice(std::move(sentence)) {}

  /// Where the work is, and how to finish it.
  Wording advice;
};

/// What a run from file to file tells besides its Control.
struct FileListener {
  /// Gets each of the report's messages as soon as it is known.
  std::function<void(const std::string&)> on_message;
  /// Gets the fraction of the images that has been read into memory.
  std::function<void(double)> on_reading;
  /// Gets lines that are no warnings: the method that was chosen, and how long a long run will
  /// take.
  std::function<void(const std::string&)> on_note;
  /// Is called before the noise is measured, and may wait. What it returns is held until that is
  /// done.
  std::function<std::shared_ptr<void>()> on_survey;
};

/// Denoises the whole input into a file that records the recipe, in a type that avoid_rounding()
/// chooses. A job that exceeds its memory, or that `control.ranks` shares, is streamed; if that
/// fails or is stopped, the same job goes on from its work folder. The file gets its name only when
/// it is whole and no input has changed. The report's messages include those of reading and
/// writing.
Report denoise_to_file(const Job& job, Destination destination, Backend& backend,
                       const Control& control = {}, const FileListener& listener = {});

/// The same for a job that was opened from files. `device` is called once their noise is
/// measured, so that a GPU can start meanwhile; one that failed is among the messages. The result
/// gets a record of what it was made from, by which a batch skips it; see record_provenance() for
/// `in_batch`.
Report denoise_file(OpenedJob& opened, Destination destination,
                    const std::function<OpenedBackend()>& device, const Control& control,
                    const FileListener& listener, bool in_batch = false);

}  // namespace quell
