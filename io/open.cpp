#include "io/open.h"

#include "io/base/metadata.h"
#include "io/base/text.h"
#include "io/formats/formats.h"
#include "io/recognise.h"
#include "io/view.h"

namespace quell {
namespace {

namespace fs = std::filesystem;
using namespace io;

constexpr auto kExtensions = std::to_array<std::string_view>(
    {".tif", ".tiff",   ".btf",    ".tf8", ".lsm",    ".stk",  ".h5",  ".hdf5",
     ".hdf", ".nxs",    ".nx",     ".nii", ".nii.gz", ".hdr",  ".mrc", ".mrcs",
     ".map", ".map.gz", ".mrc.gz", ".rec", ".st",     ".ccp4", ".dcm", ".ima",
     ".npy", ".raw",    ".png",    ".jpg", ".jpeg",   ".bmp",  ".webp"});

std::unique_ptr<Reader> open_stored(const fs::path& path, const ReadOptions& options,
                                    Index cache_limit) {
  if (options.raw) return open_raw(path, *options.raw);
  std::error_code ignored;
  if (is_pattern(path) || fs::is_directory(path, ignored))
    return open_slices(path, options.dataset);
  if (const fs::path header = nifti_header_for(path); !header.empty()) {
    return open_nifti(begin_opening(header));
  }
  Opening file = begin_opening(path, options.dataset);
  file.cache_limit = cache_limit;
  if (file.size == 0) refuse("it is empty");
  if (const auto layout = raw_layout_from_name(path, file.size);
      layout && lower_case(path.extension().string()) == ".raw") {
    auto reader = open_raw(path, *layout);
    reader->about.notes.push_back(fmt::format("Going by its name, '{}' is read as --raw {}.",
                                              path.string(), to_text(*layout)));
    return reader;
  }
  if (auto reader = open_recognised(file)) return reader;
  throw NeedsRawLayout(
      fmt::format("Cannot read '{}': it is in no format that Quell knows; if it holds bare "
                  "samples, describe them with --raw x,y,z:TYPE.",
                  path.string()));
}

}  // namespace

std::unique_ptr<ImageFile> open_image(const fs::path& path, const ReadOptions& options,
                                      Index cache_limit) {
  return naming("read", path, [&] {
    auto stored = open_stored(path, options, cache_limit);
    if (!options.dataset.empty() && stored->about.dataset.empty()) {
      throw UsageError(
          fmt::format("--dataset does not apply to '{}', which holds one image.", path.string()));
    }
    return view_of(std::move(stored), path, options);
  });
}

std::span<const std::string_view> readable_extensions() { return kExtensions; }

std::optional<double> frame_interval(const ImageInfo& info) {
  return to_number(entry(info, kFrameInterval));
}

std::string stored_recipe(const ImageInfo& info) { return ascii_json(entry(info, kRecipe)); }

}  // namespace quell
