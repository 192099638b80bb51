#include "ui/jobs/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/solve/plan.h"
#include "ui/jobs/interruptible.h"
#include "ui/jobs/worker.h"

namespace quell::ui {
namespace {

/// A larger file would take seconds to open, and is quick to read by region.
constexpr Index kLargestRead = 1'000'000'000;
constexpr std::uintmax_t kLargestText = 64 << 20;

void examine(Input& input, SourcePtr image, const std::stop_token& stop = {}) {
  input.image = std::move(image);
  const Interruptible source(*input.image, stop);
  const auto held = in_memory(input.image);
  input.survey = survey(source);
  input.histograms.clear();
  for (Index c = 0; c < input.sizes().c; ++c) {
    input.histograms.push_back(held ? histogram_of(*held, c) : sampled_histogram_of(source, c));
  }
}

void refer_to(Input& input, const Input& clean) {
  Levels span = clean.histograms.front().range;
  for (Index c = 1; c < clean.sizes().c - clean.image->info().alpha; ++c) {
    const Levels& range = clean.histograms[c].range;
    span = {std::min(span.low, range.low), std::max(span.high, range.high)};
  }
  input.reference = clean.image;
  input.peak = span.high - span.low;
}

std::shared_ptr<Input> after_step(const Input& input, const Step& step) {
  auto origin = std::make_shared<Origin>(*input.origin);
  origin->steps.push_back(step);
  auto next = std::make_shared<Input>(input);
  next->origin = origin;
  return next;
}

bool is_read_whole(const ImageFile& file, Index memory_limit) {
  const ImageInfo& info = file.info();
  const bool is_slow_by_region = file.details().compressed || file.details().scattered_planes;
  const bool is_large = info.sizes.count() * size_of(info.dtype) > kLargestRead;
  return fits_in_memory(info, memory_limit) && (!is_large || is_slow_by_region);
}

Input input_from(const OpenedImage& opened, bool read_whole, Task& task) {
  const FilesRead& read = opened.files;
  Input input{.name = file_name(read.path),
              .details = opened.image->details(),
              .stored = opened.image->info(),
              .files = {read}};
  input.details.notes = read.notes;
  Origin origin{read.path, read.options};
  if (read_whole) {
    const auto image = std::make_shared<Image>(input.stored);
    copy_image(*opened.image, *image, task.stop(), [&](double fraction) { task.report(fraction); });
    require_unchanged(input.files);
    examine(input, image, task.stop());
    origin.sum = 0;
    for (const Histogram& histogram : input.histograms) *origin.sum += histogram.sum;
  } else {
    examine(input, opened.image, task.stop());
  }
  input.origin = std::make_shared<Origin>(std::move(origin));
  return input;
}

}  // namespace

bool Input::is_derived() const {
  const auto keeps_values = [](const Step& step) {
    return std::holds_alternative<ReferenceFile>(step);
  };
  return origin->path.empty() || !std::ranges::all_of(origin->steps, keeps_values);
}

void require_sizes(const Input& input, const Shape& sizes) {
  if (input.sizes() != sizes) {
    throw Error(fmt::format("{} has changed on disk, from {} to {}.", input.name, describe(sizes),
                            describe(input.sizes())));
  }
}

std::string file_name(const std::string& path) {
  const std::filesystem::path whole = path;
  return whole.has_filename() ? whole.filename() : whole.parent_path().filename();
}

std::string read_text_file(const std::string& path) {
  std::ifstream file(path);
  if (!file || !std::filesystem::is_regular_file(path))
    throw Error(fmt::format("Cannot read {}.", path));
  if (std::filesystem::file_size(path) > kLargestText) {
    throw Error(fmt::format("{} is too large to be a project or a recipe.", path));
  }
  return {std::istreambuf_iterator<char>(file), {}};
}

bool fits_in_memory(const ImageInfo& info, Index memory_limit) {
  const Index wanted = 2 * info.sizes.count() * (size_of(info.dtype) + Index{sizeof(float)});
  // The window asks at each move of a slider, and the system takes a while to answer.
  return (memory_limit == 0 || wanted <= memory_limit) &&
         (wanted <= kSmallMemory || wanted <= available_host_memory());
}

InputPtr read_input(const Origin& origin, Index memory_limit, Task& task) {
  const auto input = std::make_shared<Input>();
  if (origin.path.empty()) {
    const Phantom& sample = phantom_named(origin.sample);
    input->origin = std::make_shared<Origin>(
        Origin{.options = {.crop = origin.options.crop}, .sample = sample.id});
    input->name = sample.name;
    Region kept = region_of(origin.options.crop, sample.default_sizes);
    kept.size.c = sample.default_sizes.c;
    if (!contains(whole(sample.default_sizes), kept))
      throw Error("The crop lies outside the sample.");
    examine(*input,
            std::make_shared<Image>(load(make_phantom(sample.id, sample.default_sizes), kept)));
    input->stored = input->image->info();
    return input;
  }
  const OpenedImage opened = open_input(origin.path, origin.options, memory_limit);
  *input = input_from(opened, is_read_whole(*opened.image, memory_limit), task);
  input->memory_share = memory_limit;
  std::vector<std::string>& notes = input->details.notes;
  if (input->details.format == "DICOM" && input->sizes().z == 1)
    notes.emplace_back("This is one slice. To denoise a series as a volume, open its folder.");
  if (origin.sum && input->origin->sum && origin.sum != input->origin->sum)
    notes.push_back(input->name +
                    " has changed on disk, so earlier runs will not come back as they were.");
  return input;
}

InputPtr read_beside(const std::string& path, const std::string& role, const Input& input,
                     Task& task) {
  ReadOptions options = input.origin->options;
  options.dataset.clear();
  const OpenedImage opened =
      open_named_input(path, role, options, input.stored, input.memory_share, 2);
  // It is as large as the input, and stays on disk if that does.
  Input other = input_from(opened, !input.is_on_disk() && is_read_whole(*opened.image, 0), task);
  other.memory_share = input.memory_share / 2;
  return std::make_shared<Input>(std::move(other));
}

InputPtr within_memory(const InputPtr& input, Index memory_share) {
  const bool fits =
      memory_share == 0 || (input->memory_share > 0 && input->memory_share <= memory_share);
  if (fits || !input->is_on_disk()) return input;
  require_unchanged(input->files);
  const auto again = std::make_shared<Input>(*input);
  again->image = open_input(input->origin->path, input->origin->options, memory_share).image;
  again->memory_share = memory_share;
  return again;
}

InputPtr with_noise(const Input& input, const AddedNoise& noise) {
  const auto next = after_step(input, noise);
  next->name += " + noise";
  examine(*next, std::make_shared<Image>(add_noise(*input.image, noise)));
  next->stored = next->image->info();
  refer_to(*next, input);
  return next;
}

InputPtr with_reference(const Input& input, const ReferenceFile& file, Task& task) {
  const InputPtr clean = read_beside(file.path, "reference", input, task);
  if (clean->sizes() != input.sizes()) {
    throw Error(fmt::format("The reference is {}, but the image is {}.", describe(clean->sizes()),
                            describe(input.sizes())));
  }
  const auto next = after_step(input, file);
  refer_to(*next, *clean);
  next->reference_files = clean->files;
  std::ranges::copy(clean->details.notes, back_inserter(next->details.notes));
  return next;
}

InputPtr with_result(const Input& input, const DenoiseStep& step, SourcePtr result,
                     std::vector<FilesRead> files) {
  const auto next = after_step(input, step);
  next->files = std::move(files);
  next->name += " + " + step.recipe.method;
  examine(*next, std::move(result));
  return next;
}

}  // namespace quell::ui
