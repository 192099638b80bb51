#include "io/jobs/destination.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/setting_error.h"
#include "core/recipe/json.h"
#include "io/base/text.h"
#include "io/jobs/gradient_tables.h"
#include "io/output.h"

namespace quell {
namespace {

namespace fs = std::filesystem;
using namespace io;
using FileIds = std::set<decltype(FileState::id)>;

/// Those that the paths lead to now: since the files were read, others may have taken their names.
FileIds ids_of(std::span<const FileState> files) {
  FileIds ids;
  for (const FileState& file : files) {
    if (const std::optional<FileState> now = state_of(file.path)) ids.insert(now->id);
  }
  return ids;
}

/// The files that writing `path` would remove.
FileIds replaced_by(const fs::path& path) {
  const fs::path place = resolve_destination(path);
  return state_of(place) ? ids_of(files_at(place)) : FileIds();
}

bool is_among(const FilesRead& input, const FileIds& ids) {
  return !ids.empty() &&
         std::ranges::any_of(ids_of(input.files), [&](const auto& id) { return ids.contains(id); });
}

[[noreturn]] void refuse_to_replace(const fs::path& path, std::string_view what,
                                    const FilesRead& input, const std::string& loss = "") {
  throw UsageError(fmt::format("The {} '{}' would replace the {} '{}'{}; choose another name.",
                               what, path.string(), input.role, input.path.string(),
                               loss.empty() ? "" : " and lose " + loss));
}

bool holds_all(const Encoding& to, const Encoding& from) {
  if (to == from) return true;
  if (size_of(to.dtype) <= size_of(from.dtype)) return false;
  const auto is_unsigned = [](DType type) { return name_of(type).starts_with('u'); };
  return is_float(to.dtype) || (!is_float(from.dtype) && to.scaling == from.scaling &&
                                (is_unsigned(from.dtype) || !is_unsigned(to.dtype)));
}

/// What would be gone if the result took the place of its input.
std::vector<std::string> lost_in_place(const FilesRead& input, const FileIds& replaced,
                                       const WriteOptions& options, const WritePlan& plan) {
  const FileIds read = ids_of(input.files);
  if (!std::ranges::includes(read, replaced)) {
    // A store's reader names what else it holds.
    if (plan.format->is_store && !input.left_out.empty()) return input.left_out;
    return {"the files there that were not read"};
  }
  if (read != replaced) return {"the tie between its files"};
  std::vector<std::string> lost = input.left_out;
  std::ranges::copy(plan.left_out, back_inserter(lost));
  const bool is_chosen = options.dtype || options.rescale;
  if ((is_chosen || plan.info.dtype != input.encoding.dtype) &&
      !holds_all(encoding_of(plan.info), input.encoding)) {
    lost.push_back(fmt::format("values that {} cannot hold", name_of(plan.info.dtype)));
  }
  if (plan.format->id == "jpeg") lost.emplace_back("detail, as JPEG does");
  return lost;
}

/// One that an earlier release recorded may name files.
std::string without_paths(const std::string& recorded) {
  try {
    const Recipe recipe = recipe_from_json(recorded);
    return recipe.input_files.empty() ? recorded : recorded_text(recipe);
  } catch (const UsageError&) {
    return recorded;
  }
}

}  // namespace

fs::path work_folder_for(const fs::path& path) { return resolve_destination(path) += ".partial"; }

void require_spared(const fs::path& path, std::string_view what,
                    std::span<const FilesRead> inputs) {
  const FileIds replaced = replaced_by(path);
  for (const FilesRead& input : inputs) {
    if (is_among(input, replaced)) refuse_to_replace(path, what, input);
  }
}

WritePlan plan_result(const Destination& destination, const ImageInfo& info) {
  WritePlan plan = plan_write(destination.path, info, destination.options);
  const FileIds replaced = replaced_by(destination.path);
  for (const FilesRead& input : destination.inputs) {
    if (!is_among(input, replaced)) continue;
    if (input.role != kInputRole || destination.is_derived)
      refuse_to_replace(destination.path, "result", input);
    const auto lost = lost_in_place(input, replaced, destination.options, plan);
    if (!lost.empty()) refuse_to_replace(destination.path, "result", input, listed(lost));
    require_unchanged({&input, 1});
  }
  return plan;
}

WritePlan check_destination(const Destination& destination, const ImageInfo& info) {
  WritePlan plan = plan_result(destination, info);
  if (destination.is_surely_writable) return plan;
  const AtomicFile trial(destination.path, destination.options.overwrite, kind_of(plan),
                         permissions_of(destination));
  naming("write", destination.path, [&] {
    if (is_folder(plan)) plan.format->require_replaceable(destination.path, plan.info);
  });
  return plan;
}

std::string avoid_rounding(Destination& destination, const ImageInfo& info,
                           const std::function<std::string()>& harm) {
  WriteOptions& options = destination.options;
  if (options.dtype || options.rescale || destination.keeps_type) return "";
  const WritePlan plan = plan_write(destination.path, info, options);
  const std::string cost = is_float(plan.info.dtype) ? "" : harm();
  if (cost.empty()) return "";
  try {
    plan_write(destination.path, info, {.dtype = DType::float32});
  } catch (const UsageError&) {
    throw Worded<Error>(
        {fmt::format("{}, and {} holds no floats; write TIFF, or use ", cost, plan.format->name),
         Flag{"rescale"}, " to spread the values or ",
         Flag{"dtype", std::string(name_of(plan.info.dtype))}, " to round them."});
  }
  options.dtype = DType::float32;
  return cost + ", so the result is float32.";
}

fs::perms io::permissions_of(const Destination& destination) {
  return permissions_for(destination.inputs, resolve_destination(destination.path).parent_path());
}

std::unique_ptr<OutputImage> create_result(const Destination& destination, const ImageInfo& info) {
  plan_result(destination, info);
  WriteOptions options = destination.options;
  options.permissions = permissions_of(destination);
  return create_image(destination.path, info, options);
}

std::string recorded_text(Recipe recipe) {
  recipe.input_files.clear();
  return to_json(recipe);
}

Written write_result(const Source& image, const ImageInfo& like,
                     const std::optional<Recipe>& recipe, const Destination& destination,
                     const std::stop_token& stop, const std::function<void(double)>& progress) {
  const auto file = create_result(destination, like);
  const GradientTables tables(destination);
  file->set_recipe(recipe ? recorded_text(*recipe) : without_paths(stored_recipe(like)));
  const Losses losses = copy_image(image, *file, stop, progress);
  if (stop.stop_requested()) throw Cancelled();
  if (dynamic_cast<const ImageFile*>(&image) != nullptr) require_unchanged(destination.inputs);
  file->commit(stop);
  tables.commit();
  return {file->plan(), losses};
}

void require_own_name(const fs::path& report, const fs::path& output) {
  const fs::path file = resolve_destination(report), taken = resolve_destination(output);
  if (std::ranges::mismatch(file, taken).in2 == taken.end())
    throw UsageError(fmt::format("The report needs a name of its own, not '{}'.", report.string()));
}

std::unique_ptr<AtomicFile> create_report(const fs::path& path, bool overwrite,
                                          std::span<const FilesRead> inputs) {
  require_spared(path, "report", inputs);
  return std::make_unique<AtomicFile>(
      path, overwrite, AtomicFile::Kind::file,
      permissions_for(inputs, resolve_destination(path).parent_path()));
}

}  // namespace quell
