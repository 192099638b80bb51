#include <fmt/format.h>

#include "app/cli/job_setup.h"
#include "app/cli/output.h"
#include "app/cli/progress_bar.h"
#include "core/recipe_json.h"
#include "core/stopwatch.h"

namespace quell::cli {
namespace {

struct Flags {
  JobFlags job;
  std::string output;
};

std::string summary(const Report& report, const std::string& output) {
  std::vector<double> lambdas;
  for (const Value& value : report.recipe.parameters.at("lambda")) {
    lambdas.push_back(std::get<double>(value));
  }
  std::string how =
      fmt::format("{} iteration{}", report.iterations, report.iterations == 1 ? "" : "s");
  if (report.stop_reason == StopReason::epsilon) how += " (stopped by --epsilon)";
  if (report.stop_reason == StopReason::max_error) how += " (stopped by --max-error)";
  return fmt::format("Wrote {}: {} with lambda {:.4g} for noise of {:.4g}, {} in {} on {}.", output,
                     report.recipe.method, fmt::join(lambdas, ", "),
                     fmt::join(report.noise_sigma, ", "), how, format_seconds(report.seconds.solve),
                     report.device);
}

void run(const JobFlags& flags, const std::string& output_path, const std::stop_token& stop) {
  Recipe recipe = flags.recipe.recipe();
  auto opening = open_device_meanwhile(flags.device, flags.threads);
  OpenedJob opened(flags, std::move(recipe));
  const auto report_file = create_report(flags, output_path);
  const auto output = create_output(output_path, opened.job().input->info(), flags.write);
  const double reading = opened.preload(stop, flags.quiet);
  const OpenedBackend device = opening.get();
  if (!flags.quiet && !device.fallback_reason.empty()) tell(device.fallback_reason);

  Report report;
  {
    ProgressBar bar(opened.job().recipe.method, flags.quiet);
    report = denoise(opened.job(), *output, *device.backend,
                     {.stop = stop,
                      .on_progress = [&](const Progress& progress) { bar.show(progress.fraction); },
                      .history = report_file != nullptr});
  }
  if (stop.stop_requested()) throw Cancelled();
  const Stopwatch finishing;
  output->set_recipe(to_json(report.recipe));
  output->commit();
  report.seconds.read += reading;
  report.seconds.write += finishing.seconds();
  for (const std::string& message : report.messages) tell(message);
  if (report_file) report_file->commit(to_json(report));
  if (flags.quiet) return;
  if (const NoiseSettings& noise = report.recipe.noise; noise.model == NoiseModel::poisson) {
    tell(fmt::format("Photon noise: gain {:.4g}; offset {:.6g}; read noise {:.4g}.",
                     fmt::join(noise.gain, ", "), fmt::join(noise.offset, ", "),
                     fmt::join(noise.read_noise, ", ")));
  }
  tell(summary(report, output_path));
}

}  // namespace

Command denoise_command() {
  const auto flags = std::make_shared<Flags>();
  Command command{
      "denoise",
      "Denoise an image or a volume",
      {positional("IN", "A file, a folder of slices or a quoted pattern", flags->job.input),
       positional("OUT", "Its ending chooses the format", flags->output)},
      [flags](const std::stop_token& stop) { run(flags->job, flags->output, stop); }};
  flags->job.add_to(command.options);
  return command;
}

}  // namespace quell::cli
