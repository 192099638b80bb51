#include "io/formats/picture.h"

namespace quell::io {
namespace {

constexpr Index kFileHeader = 14, kOldHeader = 12;
constexpr std::uint32_t kUncompressed = 0, kBitFields = 3;

bool is_grey(std::string_view palette, std::size_t entry_size) {
  for (std::size_t at = 0; at + 3 <= palette.size(); at += entry_size) {
    if (palette[at] != palette[at + 1] || palette[at] != palette[at + 2]) return false;
  }
  return true;
}

}  // namespace

bool is_bmp(const Opening& file) {
  constexpr std::array<std::uint32_t, 7> kHeaderSizes{12, 40, 52, 56, 64, 108, 124};
  return file.head.starts_with("BM") && file.head.size() >= 18 &&
         std::ranges::count(kHeaderSizes, get<std::uint32_t>(file.head, 14)) != 0;
}

std::unique_ptr<Reader> open_bmp(const Opening& file) {
  const std::string& head = file.head;
  const Index start = get<std::uint32_t>(head, 10), header = get<std::uint32_t>(head, 14);
  const bool is_old = header == kOldHeader;
  const Index width = is_old ? get<std::uint16_t>(head, 18) : get<std::int32_t>(head, 18);
  const Index height =
      std::abs(Index{is_old ? get<std::uint16_t>(head, 20) : get<std::int32_t>(head, 22)});
  const Index bits = get<std::uint16_t>(head, is_old ? 24 : 28);
  const std::uint32_t packing = is_old ? kUncompressed : get<std::uint32_t>(head, 30);

  Index channels = 3;
  if (bits <= 8) {
    const Index entry_size = is_old ? 3 : 4, used = is_old ? 0 : get<std::uint32_t>(head, 46);
    const Index colours = used > 0 && used <= 256 ? used : Index{1} << bits;
    if (is_grey(file.bytes->text(kFileHeader + header, colours * entry_size), entry_size)) {
      channels = 1;
    }
  } else if (bits == 32 && packing == kBitFields) {
    // OpenCV takes every 32-bit picture as BGRA, whatever its masks say.
    if (get<std::uint32_t>(head, 54) != 0xff0000 || get<std::uint32_t>(head, 62) != 0xff) {
      refuse("its colours are packed in an unusual order; save it as PNG");
    }
    if (header >= 56 && get<std::uint32_t>(head, 66) != 0) channels = 4;
  }
  auto reader = std::make_unique<PictureReader>(file, "BMP", width, height, channels);
  const bool is_plain = packing == kUncompressed || packing == kBitFields;
  file.bytes->require(start + (is_plain ? divide_up<Index>(width * bits, 32) * 4 * height
                                        : get<std::uint32_t>(head, 34)));
  return reader;
}

}  // namespace quell::io
