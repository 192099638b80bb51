#include "io/formats/picture.h"

namespace quell::io {

bool is_webp(const Opening& file) {
  return file.head.starts_with("RIFF") && has_at(file.head, 8, "WEBP");
}

std::unique_ptr<Reader> open_webp(const Opening& file) {
  const std::string& head = file.head;
  file.bytes->require(Index{8} + get<std::uint32_t>(head, 4));
  const auto field = [&](std::size_t offset, int shift, int bits) -> Index {
    return get<std::uint32_t>(head, offset) >> shift & ((1U << bits) - 1);
  };
  const auto picture = [&](Index width, Index height, Index alpha) {
    return std::make_unique<PictureReader>(file, "WebP", width, height, 3 + alpha);
  };
  if (has_at(head, 12, "VP8 ")) return picture(field(26, 0, 14), field(26, 16, 14), 0);
  if (has_at(head, 12, "VP8L")) {
    return picture(field(21, 0, 14) + 1, field(21, 14, 14) + 1, field(21, 28, 1));
  }
  if (!has_at(head, 12, "VP8X")) refuse("its WebP header is damaged");
  if (field(20, 1, 1) != 0) refuse("it is an animated WebP; save its frames as a TIFF stack");
  return picture(field(24, 0, 24) + 1, field(26, 8, 24) + 1, field(20, 4, 1));
}

}  // namespace quell::io
