#include "ui/document/export.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/recipe_json.h"
#include "core/recipe_text.h"
#include "ui/document/worker.h"

namespace quell::ui {
namespace {

class Residual final : public Source {
 public:
  explicit Residual(const Run& run) : run_(run), info_(run.result->info()) {
    info_.dtype = DType::float32;
    // Its opacity would be zero everywhere.
    info_.sizes.c -= info_.alpha;
    info_.alpha = false;
  }

  const ImageInfo& info() const override { return info_; }
  void read(const Region& region, std::byte* samples) const override {
    std::ranges::transform(read_values<double>(*run_.input->image, region),
                           read_values<double>(*run_.result, region),
                           reinterpret_cast<float*>(samples), std::minus());
  }

 private:
  const Run& run_;
  ImageInfo info_;
};

/// The input's own where that keeps its header, and otherwise one that holds floats and axes.
std::string ending_between_passes(const Origin& origin) {
  const std::string own = writable_extension(origin.path);
  const std::string_view format = own.empty() ? "" : format_for(origin.path).id;
  return format == "nifti" || format == "mrc" || format == "ome-tiff" ? own : ".tif";
}

}  // namespace

ImageInfo info_to_write(const Run& run, bool residual) {
  return residual ? Residual(run).info() : run.input->stored;
}

std::vector<std::string> export_run(const Run& run, const Export& wanted, Task& task) {
  const auto file = create_image(wanted.path, info_to_write(run, wanted.residual), wanted.options);
  file->set_recipe(to_json(run.report.recipe));
  const Residual residual(run);
  const Source& source = wanted.residual ? static_cast<const Source&>(residual) : *run.result;
  Losses losses =
      copy_image(source, *file, task.stop(), [&](double fraction) { task.report(fraction); });
  file->commit();
  // A result is rounded whenever it is stored as integers.
  losses.rounded = 0;
  return describe(losses, file->info().dtype);
}

std::string suggested_path(const Origin& origin, const std::string& suffix, std::string extension) {
  std::filesystem::path input = origin.path.empty() ? origin.sample : origin.path;
  if (!input.has_filename()) input = input.parent_path();
  const std::string own = writable_extension(input), name = input.filename();
  const std::string stem =
      own.empty() ? input.stem().string() : name.substr(0, name.size() - own.size());
  if (extension.empty()) extension = own.empty() ? ".tif" : own;
  return input.parent_path() / (stem + (suffix.empty() ? "" : "_") + suffix + extension);
}

std::vector<std::string> reading_flags(const ReadOptions& options) {
  std::vector<std::string> words;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  };
  add("--dataset", options.dataset);
  add("--axes", options.axes);
  if (options.raw) add("--raw", to_text(*options.raw));
  if (options.spacing != Spacing{}) add("--spacing", to_text(options.spacing));
  add("--unit", options.unit);
  if (options.crop != Crop{}) add("--crop", to_text(options.crop));
  return words;
}

std::string command_for(const Input& opened, const Recipe& recipe) {
  const Origin& origin = *opened.origin;
  std::string lines, input = origin.path;
  ReadOptions options = origin.options;
  // A recipe's own spacing wins, and takes the same flag.
  if (recipe.spacing) options.spacing = {};
  std::vector<std::string> flags = reading_flags(options);
  int passes = 0;
  for (const Step& step : origin.steps) {
    if (const auto* noise = std::get_if<AddedNoise>(&step)) {
      if (!input.empty()) {
        throw Error(
            "The command line cannot add noise to a file, so no command gives this result.");
      }
      input = suggested_path(origin, "noisy");
      lines +=
          fmt::format("quell sample {} {} --noise {} --sigma {} --seed {}\n",
                      shell_quote(origin.sample), shell_quote(input),
                      noise_kind_names()[static_cast<int>(noise->kind)], noise->sigma, noise->seed);
    } else if (const auto* applied = std::get_if<Applied>(&step)) {
      const std::string output =
          suggested_path(origin, fmt::format("pass{}", ++passes), ending_between_passes(origin));
      flags.insert(flags.end(), {"--dtype", "float32"});
      lines += as_command(applied->recipe, input, output, flags) + "\n";
      input = output;
      flags.clear();
    }
  }
  if (passes > 0 && opened.stored.scaling == Scaling{})
    flags = {"--dtype", std::string(name_of(opened.stored.dtype))};
  return lines + as_command(recipe, input, suggested_path(origin, "denoised"), flags);
}

}  // namespace quell::ui
