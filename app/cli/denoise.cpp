#include <fmt/format.h>

#include <cstdlib>

#include "app/cli/job_setup.h"
#include "app/cli/noise_output.h"
#include "app/cli/saved_map.h"
#include "core/low_rank/rank_map.h"
#include "core/noise/map.h"
#include "core/recipe/json.h"
#include "core/solve/noise_map.h"
#include "io/jobs/evidence_file.h"

namespace quell::cli {
namespace {

struct Flags {
  JobFlags job;
  std::string input, output, evidence, rank, noise_map;
};

void tell_outcome(const Report& report, const std::string& output) {
  for (const std::string& line : describe(report.recipe.noise)) tell(line);
  tell(summary(report, output));
}

void run(const Flags& all, Cluster* cluster, const std::stop_token& stop) {
  // CUDA takes 15 ms to open and close each of its eight queues, and one job fills two.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
  const JobFlags& flags = all.job;
  const bool quiet = flags.quiet || !leads(cluster);
  std::string earlier_device;
  const JobSettings settings = flags.settings(&earlier_device);
  OpenedJob opened(all.input, settings);
  auto opening = open_device_for(opened.job(), earlier_device, flags, cluster);
  const auto report_file = leads(cluster) ? create_report(flags, opened, all.output) : nullptr;
  std::optional<EvidenceFile> evidence_file;
  if (!all.evidence.empty() && leads(cluster))
    evidence_file.emplace(all.evidence, opened, all.output, flags.report);
  const ImageInfo& info = opened.job().input->info();
  std::optional<SavedMap> rank, sigma;
  if (!all.rank.empty() && settings.recipe.method != "low-rank")
    throw UsageError("--save-rank needs --method low-rank.");
  if (!all.rank.empty() && leads(cluster)) {
    rank.emplace(opened, "--save-rank", all.rank,
                 std::vector{all.output, flags.report, all.evidence},
                 low_rank::rank_map_info(info));
  }
  if (!all.noise_map.empty() && leads(cluster)) {
    sigma.emplace(opened, "--save-noise-map", all.noise_map,
                  std::vector{all.output, flags.report, all.evidence, all.rank},
                  noise_map_info(info));
  }

  Report report;
  OpenedBackend device;
  {
    RunDisplay display(flags, settings.recipe.method, "", leads(cluster), leads(cluster));
    const FileListener listener = display.listener();
    const auto await_device = [&] {
      device = opening.get();
      if (!quiet && !device.fallback_reason.empty() && !device.gpu_failed)
        listener.on_message(device.fallback_reason);
      return device;
    };
    Control control = display.control(stop);
    control.ranks = cluster;
    report = denoise_file(opened, opened.destination(all.output), await_device, control, listener);
  }
  if (evidence_file) evidence_file->commit(report, *device.backend, stop);
  if (report_file) report_file->commit(to_json(report));
  Job done = opened.job();
  done.recipe = report.recipe;
  if (rank) rank->write(low_rank::rank_map(done, *device.backend, stop), done.recipe, stop);
  if (sigma) sigma->write(*noise_map(done), done.recipe, stop);
  if (!quiet) tell_outcome(report, all.output);
  if (report.evidence && (!quiet || !report.evidence->passed())) tell(report.evidence->verdict);
}

}  // namespace

Command denoise_command(Cluster* cluster) {
  const auto flags = std::make_shared<Flags>();
  Command command{
      "denoise",
      "Denoise an image or a volume",
      {positional("IN", "A file, a folder of slices or a quoted pattern", flags->input),
       positional("OUT", "Its ending chooses the format", flags->output),
       text_option("--evidence", "FILE.html",
                   "Write a page that shows whether anything real was removed", flags->evidence),
       text_option("--save-noise-map", "FILE",
                   "Write the noise's σ at each voxel, and 0 where there is no data",
                   flags->noise_map),
       text_option("--save-rank", "FILE",
                   "(low-rank) Write how many components were kept at each voxel", flags->rank),
       resume_option(flags->job.given.resume)},
      [flags, cluster](const std::stop_token& stop) { run(*flags, cluster, stop); }};
  flags->job.add_to(command.options);
  return command;
}

}  // namespace quell::cli
