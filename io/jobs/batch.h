#pragma once

#include <mutex>
#include <set>

#include "core/tune/auto_method.h"
#include "io/jobs/batch_list.h"
#include "io/jobs/file_run.h"

namespace quell {

/// That of the input's own format, or "/" for slices. DICOM and MGH become NIfTI, and the other
/// formats that are only read become TIFF.
std::string default_ending(const std::filesystem::path& input);

/// What a batch does to each of its inputs.
struct BatchSettings {
  /// Without `job.write.overwrite`, unfinished files are resumed whatever `job.resume` says.
  JobSettings job;
  /// Takes the results.
  std::filesystem::path folder;
  /// Such as "nii.gz", or "/" for folders of slices. Without one, default_ending().
  std::string ending;
  /// Words the settings that outcomes name.
  FlagNamer name_flag = as_flag;
  /// For kAutoMethod: all get what is chosen for the first input that can be helped. Each one's
  /// noise is still measured.
  bool chooses_once = false;
};

struct BatchOutcome {
  enum class Status { done, skipped, failed };

  std::filesystem::path input, output;
  Status status = Status::failed;
  /// Why it failed or was skipped: one sentence that names the file.
  std::string reason;
  /// Of one that is done.
  Report report;
};

/// Denoises many images into one folder. It never replaces an input of any item that it knows.
/// Several threads may call run() at once.
class Batch {
 public:
  /// Throws UsageError for an unknown ending or a wrong recipe.
  explicit Batch(BatchSettings settings);

  /// Makes items known before any of them runs. Of two with one result, the first keeps it.
  void add(std::span<const BatchItem> items);

  /// Denoises the item, and makes its result's folder. A result that is there already is skipped if
  /// it is of the same input and settings, and is otherwise a failure. But where this batch made
  /// it, or began to, and the input has changed since, it is made anew. Throws only Cancelled.
  BatchOutcome run(const BatchItem& item, const OpenedBackend& device, const Control& control = {},
                   const FileListener& listener = {});

  /// Whether the item is a file so small that it is better run beside others, on one core.
  bool is_small(const BatchItem& item) const;

  /// Measures a small item's noise for its run(), while the device is still starting. It is
  /// measured again there if a file has changed by then.
  void survey_ahead(const BatchItem& item);

  /// As the free function, for all known items. Nor may it replace one of their results.
  std::unique_ptr<AtomicFile> create_report(const std::filesystem::path& path);

 private:
  std::filesystem::path output_for(const BatchItem& item) const;
  /// Adds the files that the inputs link to, which takes opening them.
  void find_all_files();
  void require_others_spared(const std::filesystem::path& output);
  void require_own_output(const BatchItem& item, const std::filesystem::path& output);
  void remove_results_of_slices(const BatchItem& volume, const std::filesystem::path& output);
  void choose_for_all(Backend& backend, const Control& control, const FileListener& listener);
  void attempt(const BatchItem& item, BatchOutcome& outcome, const OpenedBackend& device,
               const Control& control, const FileListener& listener);

  /// For all below. It is let go while an image is opened and denoised.
  mutable std::mutex mutex_;
  BatchSettings settings_;
  /// With `chooses_once`: the choice, and how many of `inputs_` were tried for it.
  std::optional<MethodChoice> choice_;
  std::size_t tried_ = 0;
  std::set<std::filesystem::path> known_;
  /// Of every item, and those that they share.
  std::vector<FilesRead> inputs_;
  /// How many of them find_all_files() has opened.
  std::size_t opened_ = 0;
  /// The place in `inputs_`, by FileState::id.
  std::map<decltype(FileState::id), std::size_t> reader_of_;
  /// By input, with the stamp of its files then.
  std::map<std::filesystem::path, std::pair<std::string, Survey>> surveys_;
  /// The folders that have taken a result.
  std::set<std::filesystem::path> written_to_;
  // These are keyed by output.
  std::map<std::filesystem::path, std::filesystem::path> input_of_;
  std::set<std::filesystem::path> made_;
  /// The inputs' stamp, for runs that were begun and not finished.
  std::map<std::filesystem::path, std::string> unfinished_;
};

/// "3 done, 1 skipped, 1 failed."
std::string summarise(std::span<const BatchOutcome> outcomes);

}  // namespace quell
