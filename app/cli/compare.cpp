#include "core/compare.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/cli/compare_picture.h"
#include "app/cli/job_setup.h"
#include "app/cli/json_output.h"
#include "app/cli/progress_bar.h"
#include "app/devices.h"

namespace quell::cli {
namespace {

struct Flags {
  JobFlags job;
  std::string picture;
};

void print(const Comparison& comparison) {
  const std::array reports{&comparison.cpu.report, &comparison.gpu.report};
  const std::size_t width = std::max(reports[0]->device.size(), reports[1]->device.size());
  constexpr auto kRow = "{:<{}}  {:>10}  {:>10}  {:>10}  {:>10}\n";
  fmt::print(kRow, reports[0]->recipe.method, width, "iterations", "transfer", "compute", "in all");
  for (const Report* report : reports) {
    fmt::print(kRow, report->device, width, report->iterations,
               format_seconds(report->seconds.transfer), format_seconds(report->seconds.compute),
               format_seconds(report->seconds.solve));
  }
  const Difference& difference = comparison.difference;
  fmt::print("\nSpeed-up: {:.3g} in all, {:.3g} in compute\n", comparison.speed_up,
             comparison.compute_speed_up);
  fmt::print("Difference: maximum {:.3g}, RMS {:.3g}, in {} of {} voxels\n", difference.maximum,
             difference.rms, difference.count, comparison.cpu.result.info().sizes.count());
  if (difference.count > 0) fmt::print("The first that differ:\n");
  for (const auto& [at, first, second] : difference.first_voxels) {
    fmt::print("  x {} y {} z {} c {} t {}: {:.9g} against {:.9g}\n", at.x, at.y, at.z, at.c, at.t,
               first, second);
  }
  fmt::print("{}\n", verdict(comparison));
}

void run(JobFlags flags, const std::string& picture_path, const std::stop_token& stop) {
  const JobSettings settings = flags.settings();
  if (flags.device == "auto") flags.device = "gpu";
  auto opening = open_device_meanwhile(flags);
  OpenedJob opened(flags.input, settings);
  std::ranges::for_each(opened.notes(), tell);
  const auto report_file = create_report(flags, picture_path);
  std::unique_ptr<OutputImage> picture;
  if (!picture_path.empty()) {
    picture =
        create_image(picture_path, comparison_picture_info(), {.overwrite = flags.write.overwrite});
  }
  preload(opened, stop, flags.quiet);
  const auto second = opening.get().backend;
  const auto first =
      built_in_devices()->open("cpu", flags.device == "cpu" ? 1 : flags.threads).backend;

  const Comparison comparison = [&] {
    ProgressBar bar("Comparing", flags.quiet);
    return compare(opened.job(), *first, *second,
                   {.stop = stop,
                    .on_progress = [&](const Progress& progress) { bar.show(progress.fraction); },
                    .history = report_file || picture});
  }();
  for (const std::string& message : comparison.gpu.report.messages) tell(message);
  print(comparison);
  if (picture) {
    copy_image(comparison_picture(comparison), *picture, stop);
    picture->commit();
  }
  if (report_file) report_file->commit(to_json(comparison));
  if (!comparison.agrees) throw Error("The two results differ by more than the method allows.");
}

}  // namespace

Command compare_command() {
  const auto flags = std::make_shared<Flags>();
  Command command{
      "compare",
      "Denoise on the CPU and on the GPU, and compare results and times",
      {positional("IN", "A file, a folder of slices or a quoted pattern", flags->job.input),
       text_option("--picture", "FILE.png", "Save both results, their difference and their curves",
                   flags->picture)},
      [flags](const std::stop_token& stop) { run(flags->job, flags->picture, stop); }};
  flags->job.add_to(command.options);
  return command;
}

}  // namespace quell::cli
