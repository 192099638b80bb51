#pragma once

#include "core/recipe/recipe.h"
#include "io/base/atomic_file.h"
#include "io/jobs/files_read.h"
#include "io/write.h"

// What may be written where. Every file that is made from an input goes through here.
namespace quell {

struct Destination {
  std::filesystem::path path;
  WriteOptions options;
  /// Every file that the result is made from.
  std::vector<FilesRead> inputs;
  /// Goes on with an unfinished run even with `options.overwrite`, which would otherwise discard
  /// it.
  bool resume = false;
  /// The input's type was asked for, so it stays whatever rounding costs.
  bool keeps_type = false;
  /// The image is not the input's own, as with a residual or added noise. So it never replaces the
  /// input, and its run cannot be resumed.
  bool is_derived = false;
  /// Nothing is there, and its folder has just taken another file. So no trial is made.
  bool is_surely_writable = false;
};

/// Where a streamed run works until its file is whole: "scan.tif.partial" beside "scan.tif".
std::filesystem::path work_folder_for(const std::filesystem::path& path);

/// Throws UsageError if writing `path` would replace any of the files. `what` is such as "report".
void require_spared(const std::filesystem::path& path, std::string_view what,
                    std::span<const FilesRead> inputs);

/// As plan_write(), but it throws UsageError if the result would replace a named input or the
/// recipe, or the input without carrying over all that it holds. It writes nothing.
WritePlan plan_result(const Destination& destination, const ImageInfo& info);

/// Also finds an existing or unwritable destination, before any work is spent.
WritePlan check_destination(const Destination& destination, const ImageInfo& info);

/// Where the destination would round values to integers unasked, calls `harm`, which answers as
/// harm_of_rounding() does. If there is any, sets the type to float32 and returns a sentence that
/// says why. Throws Error if the format has no floats.
std::string avoid_rounding(Destination& destination, const ImageInfo& info,
                           const std::function<std::string()>& harm);

/// As create_image(), with the checks of plan_result(), and as private as the inputs are.
std::unique_ptr<OutputImage> create_result(const Destination& destination, const ImageInfo& info);

/// The JSON that a result records. It names no file, since a path may name a patient.
std::string recorded_text(Recipe recipe);

struct Written {
  WritePlan plan;
  Losses losses;
};

/// Writes a finished image with the type and metadata of `like`. Without a `recipe`, the one that
/// `like` records is kept. If `image` is a file, it fails when an input changes meanwhile.
Written write_result(const Source& image, const ImageInfo& like,
                     const std::optional<Recipe>& recipe, const Destination& destination,
                     const std::stop_token& stop = {},
                     const std::function<void(double)>& progress = {});

/// Throws UsageError if a report would be written over `output`, or into it.
void require_own_name(const std::filesystem::path& report, const std::filesystem::path& output);

/// A report or a table, which replaces no input and is as private as they are.
std::unique_ptr<AtomicFile> create_report(const std::filesystem::path& path, bool overwrite,
                                          std::span<const FilesRead> inputs);

namespace io {
/// The most that the result, and all that leads to it, may allow.
std::filesystem::perms permissions_of(const Destination& destination);
}  // namespace io

}  // namespace quell
