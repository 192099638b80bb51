#include "io/jobs/file_run.h"

#include <algorithm>

#include "core/solve/plan.h"
#include "core/tune/auto_method.h"
#include "core/tune/duration.h"
#include "core/tune/rounding.h"
#include "io/base/text.h"
#include "io/jobs/gradient_tables.h"
#include "io/jobs/provenance.h"
#include "io/jobs/shared_folder.h"
#include "io/jobs/work_folder.h"

namespace quell {
namespace {

namespace fs = std::filesystem;
using namespace io;

bool leads(const Control& control) { return control.ranks == nullptr || control.ranks->rank == 0; }

Report run_whole(const Job& job, const Destination& destination, Backend& backend,
                 Control control) {
  control.overlaps = true;
  const auto output = create_result(destination, job.input->info());
  Report report = denoise(job, *output, backend, control);
  if (control.stop.stop_requested()) throw Cancelled();
  const Stopwatch finishing;
  require_unchanged(destination.inputs);
  output->set_recipe(recorded_text(report.recipe));
  output->commit(control.stop);
  report.seconds.write += finishing.seconds();
  return report;
}

Report run_in(WorkFolder& folder, const Job& job, Backend& backend, Control control) {
  control.workspace = &folder;
  if (control.on_plan) {
    control.on_plan = [&folder, show = control.on_plan](StreamPlan plan) {
      plan.result_bytes = folder.result_bytes();
      show(plan);
    };
  }
  Report report = denoise(job, folder.result(), backend, control);
  const Stopwatch finishing;
  folder.assemble(control.stop);
  if (leads(control)) folder.deliver(ascii_json(recorded_text(report.recipe)), control.stop);
  if (control.ranks != nullptr) control.ranks->gather("");
  report.seconds.write += finishing.seconds();
  return report;
}

Report run_streamed(const Job& job, const Destination& destination, const WritePlan& plan,
                    Backend& backend, const Control& control) {
  Ranks alone;
  Ranks& ranks = control.ranks != nullptr ? *control.ranks : alone;
  const fs::path place = resolve_destination(destination.path).parent_path();
  require_shared(place, ranks);
  if (!plan.format->is_store) require_coherent(place, ranks);
  WorkFolder folder(destination, plan, ranks);
  const Wording advice{
      "The work so far is in '" + work_folder_for(destination.path).string() + "'; ",
      Flag{"resume"}, " finishes it."};
  try {
    return run_in(folder, job, backend, control);
  } catch (const Cancelled&) {
    if (!folder.is_kept()) throw;
    folder.suspend();
    throw Suspended(advice);
  } catch (const Diverged&) {
    folder.discard();
    throw;
  } catch (const UnusableWork&) {
    throw;
  } catch (const Error& error) {
    if (has_changed(destination.inputs)) {
      folder.discard();
      require_unchanged(destination.inputs);
    }
    if (!folder.is_kept()) throw;
    Wording sentence{error.what(), " "};
    sentence.insert(sentence.end(), advice.begin(), advice.end());
    throw Worded<Error>(sentence);
  }
}

/// The destination has been checked.
Report run_to_file(const Job& given, Destination destination, Backend& backend,
                   const Control& control, const FileListener& listener) {
  std::vector<std::string> messages;
  const auto tell = [&](const std::string& message) {
    if (message.empty()) return;
    messages.push_back(message);
    if (listener.on_message) listener.on_message(message);
  };
  for (const FilesRead& input : destination.inputs) std::ranges::for_each(input.notes, tell);
  const ImageInfo& info = given.input->info();
  const auto note = [&](const std::string& line) {
    if (listener.on_note && !line.empty()) listener.on_note(line);
  };
  std::optional<ChosenMethod> chosen;
  if (given.recipe.method == kAutoMethod) {
    chosen = choose_method(given, backend, {.stop = control.stop, .ranks = control.ranks});
    if (chosen->helps()) note(chosen->choice.sentence);
  }
  const Stopwatch watch;
  const Job job = surveyed(chosen ? chosen->applied_to(given) : given);
  tell(avoid_rounding(destination, info,
                      [&] { return harm_of_rounding(job, backend, control.stop); }));
  const WritePlan plan = plan_result(destination, info);
  std::ranges::for_each(plan.notes, tell);
  const auto tables = leads(control) ? std::optional(GradientTables(destination)) : std::nullopt;
  std::error_code ignored;
  const bool streams = control.ranks != nullptr || should_stream(job, plan.info.dtype, backend) ||
                       fs::exists(work_folder_for(destination.path), ignored);
  // A streamed run tells its time with its plan.
  if (!streams && listener.on_note) note(time_notice(job, backend, control.stop));
  const double planning = watch.seconds();
  Report report = streams ? run_streamed(job, destination, plan, backend, control)
                          : run_whole(job, destination, backend, control);
  if (tables) tables->commit();
  report.seconds.solve += planning;
  if (chosen) chosen->record_in(report);
  std::ranges::for_each(report.messages, tell);
  report.messages = std::move(messages);
  return report;
}

}  // namespace

Report denoise_to_file(const Job& job, Destination destination, Backend& backend,
                       const Control& control, const FileListener& listener) {
  check_destination(destination, job.input->info());
  return run_to_file(job, std::move(destination), backend, control, listener);
}

Report denoise_file(OpenedJob& opened, Destination destination,
                    const std::function<OpenedBackend()>& device, const Control& control,
                    const FileListener& listener, bool in_batch) {
  const fs::path output = destination.path;
  check_destination(destination, opened.job().input->info());
  const Stopwatch watch;
  Provenance provenance = provenance_of(opened);
  if (in_batch) provenance.contents = hash_contents(opened, control.stop);
  if (control.ranks == nullptr) opened.preload(control.stop, listener.on_reading);
  const double reading = watch.seconds();
  const bool waits = listener.on_survey && opened.job().survey.empty();
  std::shared_ptr<void> turn = waits ? listener.on_survey() : nullptr;
  const Job job = surveyed(opened.job());
  turn.reset();
  const double surveying = watch.seconds() - reading;
  const OpenedBackend solver = device();
  if (solver.gpu_failed && listener.on_message) listener.on_message(solver.fallback_reason);
  Report report = run_to_file(job, std::move(destination), *solver.backend, control, listener);
  if (solver.gpu_failed) report.messages.push_back(solver.fallback_reason);
  report.seconds.read += reading;
  report.seconds.solve += surveying;
  provenance.resolved_settings = hash_settings(opened, report.recipe);
  if (leads(control)) record_provenance(output, provenance, in_batch);
  return report;
}

}  // namespace quell
