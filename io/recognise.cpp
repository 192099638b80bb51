#include "io/recognise.h"

#include "io/base/inflate.h"
#include "io/formats/formats.h"

namespace quell::io {
namespace {

constexpr Index kHeadSize = 1024;

struct ReadableFormat {
  bool (*recognises)(const Opening&);
  std::unique_ptr<Reader> (*open)(const Opening&);
  bool may_be_gzipped = false;
};

// Those with the surest marks come first.
constexpr std::array kFormats{
    ReadableFormat{is_tiff, open_tiff}, ReadableFormat{is_npy, open_npy, true},
    ReadableFormat{is_png, open_png},   ReadableFormat{is_jpeg, open_jpeg},
    ReadableFormat{is_webp, open_webp}, ReadableFormat{is_bmp, open_bmp},
};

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

std::unique_ptr<Reader> open_recognised(const Opening& file) {
  for (const ReadableFormat& format : kFormats) {
    if (!format.recognises(file)) continue;
    if (file.bytes->is_compressed() && !format.may_be_gzipped) {
      refuse("it is gzipped, which only NIfTI, MRC and .npy files may be; unpack it first");
    }
    return format.open(file);
  }
  return nullptr;
}

}  // namespace quell::io
