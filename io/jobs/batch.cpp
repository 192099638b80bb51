#include "io/jobs/batch.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/solve/plan.h"
#include "io/base/text.h"
#include "io/formats/slices/slices.h"
#include "io/formats/table.h"
#include "io/formats/zarr/zarr.h"
#include "io/jobs/provenance.h"

namespace quell {
namespace {

namespace fs = std::filesystem;
using namespace io;
using Status = BatchOutcome::Status;

bool is_finished(const fs::path& output) {
  std::error_code ignored;
  return fs::exists(output, ignored) && !fs::is_empty(output, ignored);
}

/// The same for all ways to write a path, without asking the disk.
fs::path key_of(const fs::path& path) {
  return (fs::absolute(path) / "").lexically_normal().parent_path();
}

/// None for an image that does not open, which is reported when its turn comes.
std::vector<FileState> files_behind(const FilesRead& input) {
  try {
    return open_input(input.path, input.options).files.files;
  } catch (const std::exception&) {
    return {};
  }
}

void require_input_spared(const fs::path& input, const fs::path& output) {
  std::error_code ignored;
  if (fs::equivalent(is_pattern(input) ? fs::absolute(input).parent_path() : input, output,
                     ignored)) {
    throw Worded<Error>(
        {fmt::format("The result of '{}' would replace it; choose another ", input.string()),
         Flag{"out-dir"}, "."});
  }
}

std::string_view describe(Match found) {
  switch (found) {
    case Match::changed_since:
      return "has changed since it was made";
    case Match::other_settings:
      return "was made with other settings";
    case Match::other_input:
      return "was made from another input, or from one that has changed since";
    default:
      return "is there already, with no record of what it was made from";
  }
}

}  // namespace

std::string default_ending(const fs::path& input) {
  const auto own_or = [](const fs::path& path, const char* otherwise) {
    const std::string own = writable_extension(path);
    return own.empty() ? otherwise : own;
  };
  if (is_zarr(input)) return own_or(input / "", ".ome.zarr");
  std::error_code ignored;
  if (fs::is_directory(input, ignored) || is_pattern(input))
    return slices_in(input).is_dicom ? ".nii" : "/";
  if (kind_of(input) == FileKind::dicom) return ".nii";
  const std::string ending = lower_case(input.extension().string());
  if (ending == ".nhdr") return ".nrrd";
  if (ending == ".mhd") return ".mha";
  return ending == ".mgz" || ending == ".mgh" ? ".nii.gz" : own_or(input, ".tif");
}

Batch::Batch(BatchSettings settings) : settings_(std::move(settings)) {
  JobSettings& job = settings_.job;
  check_input_files(job.recipe);
  if (settings_.chooses_once && job.recipe.method != kAutoMethod)
    throw SettingError(
        {Flag{"choose-once"}, " applies only with ", Flag{"method", kAutoMethod}, "."});
  if (!job.recipe_file.empty())
    inputs_.push_back({std::string(kRecipeRole), job.recipe_file, files_at(job.recipe_file)});
  for (const auto& [name, path] : job.recipe.input_files)
    inputs_.push_back({name, path, files_at(path), {.dataset = job.input_datasets[name]}});
  std::string& ending = settings_.ending;
  if (ending.empty() || ending == "/") return;
  if (!ending.starts_with('.')) ending.insert(0, ".");
  if (writable_extension("a" + ending) != ending) {
    throw SettingError(
        {Flag{"format"},
         fmt::format(" takes an ending such as tif, nii.gz or h5, or / for slices, not '{}'.",
                     ending)});
  }
}

fs::path Batch::output_for(const BatchItem& item) const {
  const std::string& ending = settings_.ending;
  return settings_.folder /
         (item.name.string() + (ending.empty() ? default_ending(item.input) : ending));
}

void Batch::add(std::span<const BatchItem> items) {
  for (const BatchItem& item : items) {
    if (!item.fault.empty() || !known_.insert(key_of(item.input)).second) continue;
    inputs_.push_back(
        {std::string(kInputRole), item.input, files_at(item.input), settings_.job.read});
    input_of_.emplace(key_of(output_for(item)), item.input);
  }
}

void Batch::find_all_files() {
  for (; opened_ < inputs_.size(); ++opened_) {
    FilesRead& input = inputs_[opened_];
    input.files = files_at(input.path);
    if (input.role != kRecipeRole)
      std::ranges::move(files_behind(input), back_inserter(input.files));
    for (const FileState& file : input.files) reader_of_[file.id] = opened_;
  }
}

void Batch::require_others_spared(const fs::path& output) {
  find_all_files();
  for (const FileState& file : files_at(output)) {
    if (const auto reader = reader_of_.find(file.id); reader != reader_of_.end())
      require_spared(output, "result", {&inputs_[reader->second], 1});
  }
}

std::unique_ptr<AtomicFile> Batch::create_report(const fs::path& path) {
  if (state_of(path)) find_all_files();
  for (const auto& [output, input] : input_of_) require_own_name(path, output);
  return quell::create_report(path, settings_.job.write.overwrite, inputs_);
}

void Batch::require_own_output(const BatchItem& item, const fs::path& output) {
  const fs::path& input = item.input;
  const fs::path& first = input_of_.emplace(key_of(output), input).first->second;
  if (key_of(first) != key_of(input)) {
    throw Error(fmt::format("'{}' is left out, since '{}' is already the result of '{}'.",
                            input.string(), output.string(), first.string()));
  }
}

/// While a volume arrives, its first slices may have been taken for pictures of their own.
void Batch::remove_results_of_slices(const BatchItem& volume, const fs::path& output) {
  if (output.has_filename()) return;
  for (const FileState& file : files_at(output)) {
    const fs::path key = key_of(file.path);
    if (!made_.contains(key) || input_of_.at(key).parent_path() != volume.input) continue;
    fs::remove(file.path);
    made_.erase(key);
  }
}

void Batch::choose_for_all(Backend& backend, const Control& control, const FileListener& listener) {
  for (; !choice_ && tried_ < inputs_.size(); ++tried_) {
    const FilesRead& input = inputs_[tried_];
    if (input.role != kInputRole) continue;
    try {
      const OpenedJob opened(input.path, settings_.job);
      const ChosenMethod chosen = choose_method(opened.job(), backend, {.stop = control.stop});
      if (!chosen.helps()) continue;
      settings_.job.recipe = chosen.applied_to({.recipe = settings_.job.recipe}).recipe;
      choice_ = chosen.choice;
      if (listener.on_note)
        listener.on_note(
            fmt::format("For all, from '{}': {}", input.path.string(), choice_->sentence));
    } catch (const Cancelled&) {
      throw;
    } catch (const Error&) {
      // It is reported when its turn comes.
      continue;
    }
  }
}

void Batch::attempt(const BatchItem& item, BatchOutcome& outcome, const OpenedBackend& device,
                    const Control& control, const FileListener& listener) {
  // The folder of results is slow to answer while others write to it, so it is asked unlocked.
  const fs::path& output = outcome.output = output_for(item);
  const fs::path key = key_of(output);
  require_input_spared(item.input, output);
  std::unique_lock lock(mutex_);
  add({&item, 1});
  require_own_output(item, output);
  remove_results_of_slices(item, output);
  if (settings_.chooses_once) choose_for_all(*device.backend, control, listener);
  const JobSettings job = settings_.job;
  const bool was_made = made_.contains(key);
  lock.unlock();
  OpenedJob opened(item.input, job);
  Destination destination = opened.destination(output);
  bool& overwrite = destination.options.overwrite;
  std::error_code found_by_the_check;
  const bool is_there = fs::exists(output, found_by_the_check);
  const bool has_result = is_there && is_finished(output);
  if (!overwrite && has_result) {
    const Match found = match(output, opened, control.stop);
    if (found == Match::same) {
      outcome.status = Status::skipped;
      outcome.reason = fmt::format("'{}' is there already.", output.string());
      return;
    }
    if (found != Match::other_input || !was_made) {
      throw Worded<Error>(
          {fmt::format("'{}' {}; remove it, or use ", output.string(), describe(found)),
           Flag{"overwrite"}, " to replace it."});
    }
    overwrite = true;
  }
  const std::string stamp = stamp_of(opened.inputs());
  lock.lock();
  if (const auto ahead = surveys_.extract(item.input); ahead && ahead.mapped().first == stamp)
    opened.adopt(std::move(ahead.mapped().second));
  if (has_result) require_others_spared(output);
  destination.is_surely_writable = !is_there && written_to_.contains(key.parent_path());
  if (const auto begun = unfinished_.find(key); begun != unfinished_.end()) {
    destination.resume = begun->second == stamp;
    overwrite = true;
  }
  lock.unlock();

  fs::create_directories(resolve_destination(output).parent_path(), found_by_the_check);
  Control noting = control;
  noting.on_plan = [&](const StreamPlan& plan) {
    {
      const std::scoped_lock noted(mutex_);
      unfinished_[key] = stamp;
    }
    if (control.on_plan) control.on_plan(plan);
  };
  outcome.report =
      denoise_file(opened, std::move(destination), [&] { return device; }, noting, listener, true);
  lock.lock();
  if (choice_) outcome.report.choice = choice_;
  outcome.status = Status::done;
  unfinished_.erase(key);
  made_.insert(key);
  written_to_.insert(key.parent_path());
}

bool Batch::is_small(const BatchItem& item) const {
  constexpr Index kMostSamples = Index{1} << 21;
  // Opening a vendor's file would convert it.
  std::error_code ignored;
  if (!item.fault.empty() || !fs::is_regular_file(item.input, ignored) ||
      writable_extension(item.input).empty())
    return false;
  try {
    return open_input(item.input, settings_.job.read).image->info().sizes.count() <= kMostSamples;
  } catch (const std::exception&) {
    // It fails again in its turn, and quickly.
    return true;
  }
}

void Batch::survey_ahead(const BatchItem& item) {
  try {
    OpenedJob opened(item.input, settings_.job);
    opened.preload({});
    Survey survey = surveyed(opened.job()).survey;
    std::string stamp = stamp_of(opened.inputs());
    const std::scoped_lock lock(mutex_);
    surveys_[item.input] = {std::move(stamp), std::move(survey)};
  } catch (const std::exception&) {
    // It is reported when its turn comes.
    return;
  }
}

BatchOutcome Batch::run(const BatchItem& item, const OpenedBackend& device, const Control& control,
                        const FileListener& listener) {
  if (control.stop.stop_requested()) throw Cancelled();
  BatchOutcome outcome{.input = item.input, .reason = item.fault};
  try {
    if (item.fault.empty()) attempt(item, outcome, device, control, listener);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    const std::string cause =
        is_memory ? "There is too little free memory." : worded(error, settings_.name_flag);
    const std::string name = fmt::format("'{}'", item.input.string());
    outcome.reason = cause.find(name) == std::string::npos ? name + ": " + cause : cause;
  }
  return outcome;
}

std::string summarise(std::span<const BatchOutcome> outcomes) {
  const auto count = [&](Status status) {
    return std::ranges::count(outcomes, status, &BatchOutcome::status);
  };
  return fmt::format("{} done, {} skipped, {} failed.", count(Status::done), count(Status::skipped),
                     count(Status::failed));
}

}  // namespace quell
