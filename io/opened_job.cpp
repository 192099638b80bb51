#include "io/opened_job.h"

#include <fmt/format.h>

#include "core/method.h"
#include "core/stopwatch.h"
#include "io/anatomy.h"
#include "io/file_run.h"

namespace quell {
namespace {

/// A guide shares the input's crop and spacing. It shares --raw only if it has no header either,
/// and --axes only if it has as many axes.
ReadOptions guide_options(const JobSettings& settings) {
  ReadOptions options = settings.read;
  options.dataset = settings.guide_dataset;
  try {
    const auto plain = open_image(settings.recipe.guide, {.dataset = options.dataset});
    options.raw.reset();
    if (options.axes.size() != plain->details().axes.size()) options.axes.clear();
  } catch (const NeedsRawLayout&) {
    if (!options.raw) throw;
  }
  return options;
}

/// For each of the job's files. Some comes on top of the budget, as part of the program's own
/// needs.
Index cache_limit_for(const JobSettings& settings) {
  if (settings.memory_limit == 0) return kLargestCache;
  const Index files = settings.recipe.guide.empty() ? 1 : 2;
  return std::min((settings.memory_limit / kCacheShare + kSmallMemory / 2) / files, kLargestCache);
}

}  // namespace

void check_guide(const Recipe& recipe) {
  const Method& method = method_named(recipe.method);
  if (method.needs_guide != recipe.guide.empty()) return;
  throw UsageError(fmt::format(
      "{} {}.", method.id,
      method.needs_guide ? "needs --guide, an image on the same grid" : "takes no --guide"));
}

OpenedJob::OpenedJob(const std::filesystem::path& input, const JobSettings& settings) {
  check_guide(settings.recipe);
  origin_ = origin_of(input, settings.read);
  input_ = open_image(input, settings.read, cache_limit_for(settings));
  notes_ = input_->details().notes;
  if (const std::string& guide = settings.recipe.guide; !guide.empty()) {
    const ReadOptions options = guide_options(settings);
    origin_ += origin_of(guide, options);
    guide_ = open_image(guide, options, cache_limit_for(settings));
    std::ranges::copy(guide_->details().notes, back_inserter(notes_));
    std::ranges::copy(check_alignment(guide_->info(), "guide", input_->info()),
                      back_inserter(notes_));
  }
  job_ = {.input = input_.get(),
          .recipe = settings.recipe,
          .guide = guide_.get(),
          .memory_limit = settings.memory_limit,
          .source_cache =
              input_->details().cache_wanted + (guide_ ? guide_->details().cache_wanted : 0)};
  if (settings.noise_region)
    job_.recipe.noise.region = region_of(*settings.noise_region, input_->info().sizes);
  if (settings.read.spacing != Spacing{}) {
    // The flag wins over a recipe's spacing, and is recorded so that the report replays without it.
    job_.recipe.spacing.reset();
    job_.recipe.spacing = spacing_of(job_);
  }
}

double OpenedJob::preload(const std::stop_token& stop,
                          const std::function<void(double)>& progress) {
  const Stopwatch watch;
  Index room = available_host_memory() / 16;
  if (job_.memory_limit > 0) room = std::min({room, job_.memory_limit / 16, kSmallMemory / 2});
  const auto preload_one = [&](const Source*& source, std::optional<Image>& loaded) {
    if (source == nullptr) return;
    const ImageInfo& info = source->info();
    if (info.sizes.count() > room / size_of(info.dtype)) return;
    copy_image(*source, loaded.emplace(info), stop, progress);
    source = &*loaded;
  };
  preload_one(job_.input, loaded_input_);
  preload_one(job_.guide, loaded_guide_);
  return watch.seconds();
}

}  // namespace quell
