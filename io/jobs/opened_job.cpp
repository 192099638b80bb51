#include "io/jobs/opened_job.h"

#include <algorithm>
#include <cmath>

#include "core/base/setting_error.h"
#include "core/methods/filter.h"
#include "io/anatomy.h"
#include "io/resample/resample.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

constexpr Index kLargestPlainPreload = Index{128} << 20;

/// Some of it comes on top of the budget, as part of the program's own needs.
Index cache_limit_for(Index memory_limit, Index image_count) {
  if (memory_limit == 0) return kLargestCache;
  return std::min((memory_limit / kCacheShare + kSmallMemory / 2) / image_count, kLargestCache);
}

bool have_one_size(const Shape& a, const Shape& b) {
  return a.x == b.x && a.y == b.y && a.z == b.z;
}

/// Whether the voxels of `whole` that the input's crop picks lie where the input's do.
bool lie_alike(const ImageInfo& whole, const ImageInfo& input, const io::Affine& to_whole,
               const ReadOptions& options) {
  if (io::entry(whole, io::kUnevenSlices).empty() != io::entry(input, io::kUnevenSlices).empty() &&
      options.crop[2] == AxisRange{}) {
    return false;
  }
  const Region part = region_of(options.crop, whole.sizes);
  if (!have_one_size(part.size, input.sizes) || !contains(quell::whole(whole.sizes), part))
    return false;
  // A spacing that the user gives mends both headers. Uneven slices are placed once cropped.
  if ((options.spacing != Spacing{} && options.crop == Crop{}) ||
      !io::entry(whole, io::kUnevenSlices).empty()) {
    return true;
  }
  const std::array first{part.origin.x, part.origin.y, part.origin.z};
  const std::array lengths{input.sizes.x, input.sizes.y, input.sizes.z};
  for (int corner = 0; corner < 8; ++corner) {
    io::Vector point{};
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = static_cast<double>((corner >> axis & 1) * (lengths[axis] - 1));
    const io::Vector there = io::applied(to_whole, point);
    for (int axis = 0; axis < 3; ++axis) {
      if (std::fabs(there[axis] - point[axis] - static_cast<double>(first[axis])) > 0.5)
        return false;
    }
  }
  return true;
}

/// From the voxels of the one to those of the other; empty unless both state a position.
std::optional<io::Affine> voxel_map(const ImageInfo& from, const ImageInfo& to) {
  const auto own = stated_grid(from, "mm"), other = stated_grid(to, "mm");
  return own && other ? io::between(*own, *other) : std::nullopt;
}

void resample_onto(const ImageInfo& input, OpenedImage& opened) {
  // Less is more likely a wrong header than a wish.
  constexpr double kLeastOverlap = 0.25;
  const std::string& role = opened.files.role;
  const ImageInfo& own = opened.image->info();
  if (!io::entry(input, io::kUnevenSlices).empty()) {
    throw Worded<UsageError>(
        {fmt::format("The {} is on another grid, and the input's slices are uneven; give ", role),
         Flag{"resample"}, "."});
  }
  const auto frame = io::entry(own, io::kFrameOfReference),
             wanted = io::entry(input, io::kFrameOfReference);
  if (!frame.empty() && !wanted.empty() && frame != wanted) {
    throw UsageError(fmt::format(
        "The {0} is on another grid and in another DICOM frame of reference, so the headers cannot "
        "align it; register the {0} to the input first.",
        role));
  }
  const auto there = voxel_map(input, own), back = voxel_map(own, input);
  const double covered = there ? io::share_inside(input.sizes, own.sizes, *there) : 0;
  if (!there || !back ||
      std::max(covered, io::share_inside(own.sizes, input.sizes, *back)) < kLeastOverlap) {
    throw UsageError(fmt::format(
        "By their headers, the {0} and the input hardly overlap; register the {0} to the input "
        "first "
        "or, if only its header is wrong, convert it to .tif, which states no position.",
        role));
  }
  opened.files.notes.push_back(fmt::format(
      "The {} is on another grid, and is resampled onto the input's through their headers{}.", role,
      covered < 0.995 ? fmt::format("; it covers about {:.0f}% of the input", 100 * covered) : ""));
  // In a mask and in a noise map, 0 stands for no data.
  const io::Sampling sampling{.is_nearest = role == kMask, .outside = role == "guide" ? NAN : 0};
  auto resampled = io::on_grid_of(input, opened.image, *there, sampling);
  resampled->about.notes = opened.files.notes;
  opened.image = std::move(resampled);
}

}  // namespace

OpenedImage open_input(const fs::path& path, const ReadOptions& options, Index memory_limit,
                       Index image_count) {
  // Taken first, so that a change while the header is read is noticed too.
  const std::optional<FileState> before = state_of(path);
  std::shared_ptr<const ImageFile> image =
      open_image(path, options, cache_limit_for(memory_limit, image_count));
  const FileDetails& details = image->details();
  FilesRead read{.role = std::string(kInputRole),
                 .path = path,
                 .options = options,
                 .encoding = encoding_of(image->info()),
                 .left_out = details.left_out,
                 .notes = details.notes};
  for (const fs::path& file : details.files) {
    if (auto state = file == path ? before : state_of(file))
      read.files.push_back(std::move(*state));
  }
  return {std::move(image), std::move(read)};
}

OpenedImage open_named_input(const fs::path& path, const std::string& role, ReadOptions options,
                             const ImageInfo& input, Index memory_limit, Index image_count) {
  const auto open = [&](const ReadOptions& how) {
    OpenedImage opened = open_input(path, how, memory_limit, image_count);
    opened.files.role = role;
    return opened;
  };
  try {
    const auto plain = open_image(path, {.dataset = options.dataset, .resample = options.resample});
    options.raw.reset();
    if (options.axes.size() != plain->details().axes.size()) options.axes.clear();
    const auto renamed = options.axes.empty() ? nullptr
                                              : open_image(path, {.axes = options.axes,
                                                                  .dataset = options.dataset,
                                                                  .resample = options.resample});
    const ImageInfo& whole = (renamed ? renamed : plain)->info();
    const auto to_whole = voxel_map(input, whole);
    const bool is_named_input = std::ranges::count(input_kinds(), role, &InputKind::name) > 0;
    if (is_named_input && to_whole && !lie_alike(whole, input, *to_whole, options)) {
      OpenedImage opened = open(
          {.axes = options.axes,
           .dataset = options.dataset,
           .resample = !io::entry(plain->info(), io::kUnevenSlices).empty() || options.resample});
      resample_onto(input, opened);
      return opened;
    }
  } catch (const NeedsRawLayout&) {
    if (!options.raw) throw;
  }
  OpenedImage opened = open(options);
  if (const std::string clause = misalignment(opened.image->info(), role, input); !clause.empty()) {
    throw UsageError(
        fmt::format("{}; resample the {} onto the input's grid first or, if only its header is "
                    "wrong, convert it "
                    "to .tif, which states no position.",
                    clause, role));
  }
  return opened;
}

OpenedJob::OpenedJob(const fs::path& input, JobSettings settings) : settings_(std::move(settings)) {
  const Recipe& recipe = settings_.recipe;
  check_input_files(recipe);
  const Index limit = settings_.memory_limit, count = 1 + std::ssize(recipe.input_files);
  job_ = {.recipe = recipe, .memory_limit = limit};
  job_.input = keep(open_input(input, settings_.read, limit, count));
  for (const auto& [name, path] : recipe.input_files) {
    ReadOptions options = settings_.read;
    options.dataset = settings_.input_datasets[name];
    job_.named_inputs[name].image =
        keep(open_named_input(path, name, std::move(options), job_.input->info(), limit, count));
  }
  if (const fs::path& file = settings_.recipe_file; !file.empty())
    inputs_.push_back({std::string(kRecipeRole), file, files_at(file)});
  if (settings_.noise_region)
    job_.recipe.noise.region = region_of(*settings_.noise_region, job_.input->info().sizes);
  if (settings_.read.spacing != Spacing{}) {
    // The flag wins over a recipe's spacing, and is recorded so that the report replays without it.
    job_.recipe.spacing.reset();
    job_.recipe.spacing = spacing_of(job_);
  }
}

const Source* OpenedJob::keep(OpenedImage opened) {
  job_.source_cache += opened.image->details().cache_wanted;
  inputs_.push_back(std::move(opened.files));
  return images_.emplace_back(std::move(opened.image)).get();
}

void OpenedJob::preload(const std::stop_token& stop, const std::function<void(double)>& progress) {
  if (!loaded_.empty()) return;
  const auto fits = [&](Index bytes) {
    if (job_.memory_limit > 0 && bytes > std::min(job_.memory_limit / 16, kSmallMemory / 2))
      return false;
    return bytes <= kSmallMemory / 16 || bytes <= available_host_memory() / 16;
  };
  const auto preload_one = [&](const Source*& source) {
    const ImageInfo& info = source->info();
    // A large plain file is read as it is needed, beside the solve.
    const FileDetails& details = dynamic_cast<const ImageFile&>(*source).details();
    const Index bytes = info.sizes.count() * size_of(info.dtype);
    const bool is_plain = !details.compressed && !details.scattered_planes;
    if ((is_plain && bytes > kLargestPlainPreload) || !fits(bytes)) return;
    copy_image(*source, loaded_.emplace_back(info), stop, progress);
    source = &loaded_.back();
  };
  preload_one(job_.input);
  for (auto& [name, input] : job_.named_inputs) preload_one(input.image);
}

}  // namespace quell
