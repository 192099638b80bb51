#include "io/recognise.h"

#include "io/base/inflate.h"
#include "io/formats/formats.h"

namespace quell::io {
namespace {

constexpr Index kHeadSize = 2056;

struct ReadableFormat {
  bool (*recognises)(const Opening&);
  std::unique_ptr<Reader> (*open)(const Opening&);
  bool may_be_gzipped = false;
};

// The later in a file a mark lies, the likelier another format's samples spell it by chance. But
// DICOM precedes TIFF, since its preamble may be a TIFF header.
constexpr auto kFormats = std::to_array<ReadableFormat>({
    {is_npy, open_npy, true},
    {is_png, open_png},
    {is_jpeg, open_jpeg},
    {is_webp, open_webp},
    {is_bmp, open_bmp},
    {is_dicom, open_dicom},
    {is_tiff, open_tiff},
    {is_nifti, open_nifti, true},
    {is_mrc, open_mrc, true},
    {is_hdf5, open_hdf5},
    {is_unmarked_mrc, open_mrc, true},
    {is_unmarked_dicom, open_dicom},
});

const ReadableFormat* format_of(const Opening& file) {
  const auto* found = std::ranges::find_if(
      kFormats, [&](const ReadableFormat& format) { return format.recognises(file); });
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace

Opening begin_opening(const std::filesystem::path& path, std::string dataset) {
  const auto file = std::make_shared<File>(path);
  Opening opening{path, file, file->head(kHeadSize), file->size(), std::move(dataset)};
  if (opening.head.starts_with("\x1f\x8b\x08")) {
    opening.bytes = gunzipped(file);
    opening.head = opening.bytes->head(kHeadSize);
  }
  return opening;
}

FileKind kind_of(const std::filesystem::path& path) try {
  const ReadableFormat* format = format_of(begin_opening(path));
  return format == nullptr            ? FileKind::other
         : format->open == open_dicom ? FileKind::dicom
                                      : FileKind::image;
} catch (const Fault&) {
  return FileKind::other;
}

std::unique_ptr<Reader> open_recognised(const Opening& file) {
  const ReadableFormat* format = format_of(file);
  if (format == nullptr) return nullptr;
  if (file.bytes->is_compressed() && !format->may_be_gzipped) {
    refuse("it is gzipped, which only NIfTI, MRC and .npy files may be; unpack it first");
  }
  return format->open(file);
}

}  // namespace quell::io
