#include "app/cli/job_setup.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "app/cli/input.h"
#include "app/cli/noise_region.h"
#include "app/cli/output.h"
#include "app/cli/progress_bar.h"
#include "app/devices.h"
#include "core/method.h"
#include "core/stopwatch.h"

namespace quell::cli {
namespace {

constexpr Index kMostThreads = 1024;

/// "512M", "1.5GiB", "4096": the prefixes are powers of 1024.
Index parse_bytes(const std::string& text) {
  char* rest = nullptr;
  const double number = std::strtod(text.c_str(), &rest);
  std::string unit = rest;
  for (char& letter : unit) letter = static_cast<char>(std::toupper(letter & 0xff));
  double bytes = unit.empty() || unit == "B" ? number : 0;
  double factor = 1;
  for (const std::string prefix : {"K", "M", "G", "T"}) {
    factor *= 1024;
    if (unit == prefix || unit == prefix + "B" || unit == prefix + "IB") bytes = number * factor;
  }
  if (bytes >= 1 && bytes < 1e18) return std::llround(bytes);
  throw UsageError(fmt::format("--memory takes a size such as 512M or 4G, not '{}'.", text));
}

/// A guide shares the input's crop and spacing. It shares --raw only if it has no header either,
/// and --axes only if it has as many axes.
std::unique_ptr<ImageFile> open_guide(const std::string& path, const JobFlags& flags) {
  ReadOptions plain{.dataset = flags.guide_dataset};
  std::size_t axes = 0;
  try {
    axes = open_image(path, plain)->details().axes.size();
  } catch (const NeedsRawLayout&) {
    plain.raw = flags.read.raw;
    axes = flags.read.axes.size();
  }
  ReadOptions options = flags.read;
  options.dataset = plain.dataset;
  options.raw = plain.raw;
  if (options.axes.size() != axes) options.axes.clear();
  return open_input(path, options);
}

bool same_file(const std::string& a, const std::string& b) {
  const auto resolved = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
  };
  return !a.empty() && !b.empty() && !resolved(a).empty() && resolved(a) == resolved(b);
}

}  // namespace

void JobFlags::add_to(std::vector<Option>& options) {
  recipe.add_to(options);
  options.push_back(noise_region_option(noise_region));
  const std::size_t first_of_running = options.size();
  options.push_back(text_option("--device", "auto|cpu|gpu|gpu:N",
                                "Where to solve; auto takes the GPU if there is one", device));
  options.push_back({"--threads", "N", "CPU threads; the default is one for each core",
                     [this](const std::string& text) {
                       threads =
                           static_cast<int>(parse_integer("--threads", text, 0, kMostThreads));
                     }});
  options.push_back({"--memory", "SIZE", "The most that the solver may take, such as 512M or 4G",
                     [this](const std::string& text) { memory_limit = parse_bytes(text); }});
  options.push_back(text_option("--report", "FILE.json",
                                "Record the run; a report also serves as a recipe", report));
  options.push_back(switch_option("--quiet", "Print only warnings and errors", quiet));
  for (std::size_t i = first_of_running; i < options.size(); ++i) options[i].group = "Running";
  add_read_options(options, read);
  options.push_back(
      text_option("--guide-dataset", "NAME", "As --dataset, for the guide", guide_dataset));
  options.back().group = "Reading";
  add_write_options(options, write);
}

std::future<OpenedBackend> open_device_meanwhile(const std::string& device, int threads) {
  return std::async(std::launch::async, [=] { return built_in_devices()->open(device, threads); });
}

std::unique_ptr<AtomicFile> create_report(const JobFlags& flags, const std::string& output) {
  if (flags.report.empty()) return nullptr;
  if (same_file(flags.report, output) || same_file(flags.report, flags.input)) {
    throw UsageError(fmt::format("The report needs a name of its own, not '{}'.", flags.report));
  }
  return std::make_unique<AtomicFile>(flags.report, flags.write.overwrite);
}

OpenedJob::OpenedJob(const JobFlags& flags, Recipe recipe) {
  const Method& method = method_named(recipe.method);
  if (method.needs_guide == recipe.guide.empty()) {
    throw UsageError(fmt::format(
        "{} {}.", method.id,
        method.needs_guide ? "needs --guide, an image on the same grid" : "takes no --guide"));
  }
  input_ = open_input(flags.input, flags.read);
  if (method.needs_guide) guide_ = open_guide(recipe.guide, flags);
  if (flags.noise_region)
    recipe.noise.region = region_of(*flags.noise_region, input_->info().sizes);
  job_ = {.input = input_.get(),
          .recipe = std::move(recipe),
          .guide = guide_.get(),
          .memory_limit = flags.memory_limit};
  if (flags.read.spacing != Spacing{}) {
    // The flag wins over a recipe's spacing, and is recorded so that the report replays without it.
    job_.recipe.spacing.reset();
    job_.recipe.spacing = spacing_of(job_);
  }
}

double OpenedJob::preload(const std::stop_token& stop, bool quiet) {
  const Stopwatch watch;
  const Index room = job_.memory_limit > 0 ? std::min(job_.memory_limit, available_host_memory())
                                           : available_host_memory();
  const auto preload_one = [&](const Source*& source, std::optional<Image>& loaded) {
    if (source == nullptr) return;
    const ImageInfo& info = source->info();
    if (info.sizes.count() > room / 16 / size_of(info.dtype)) return;
    ProgressBar bar("Reading", quiet);
    copy_image(*source, loaded.emplace(info), stop, [&](double fraction) { bar.show(fraction); });
    source = &*loaded;
  };
  preload_one(job_.input, loaded_input_);
  preload_one(job_.guide, loaded_guide_);
  return watch.seconds();
}

}  // namespace quell::cli
