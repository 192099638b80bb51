#include "io/formats/picture.h"

namespace quell::io {
namespace {

constexpr Index kFileHeader = 14, kOldHeader = 12;
constexpr std::uint32_t kUncompressed = 0, kRunsOfBytes = 1, kRunsOfNibbles = 2, kBitFields = 3;

bool is_grey(std::string_view palette, std::size_t entry_size) {
  for (std::size_t at = 0; at + 3 <= palette.size(); at += entry_size) {
    if (palette[at] != palette[at + 1] || palette[at] != palette[at + 2]) return false;
  }
  return true;
}

/// The same picture with plain 8-bit indices. OpenCV garbles runs that fill a row's padding.
std::string without_runs(const std::string& file) {
  const Index width = get<std::int32_t>(file, 18),
              height = std::abs(Index{get<std::int32_t>(file, 22)});
  const Index row = round_up<Index>(width, 4);
  const bool has_nibbles = get<std::uint32_t>(file, 30) == kRunsOfNibbles;
  std::size_t at = get<std::uint32_t>(file, 10);
  std::string plain = file.substr(0, at), indices(row * height, '\0');
  const auto next = [&]() -> Index {
    if (at >= file.size()) refuse("it is truncated, ending in the middle of the picture");
    return static_cast<unsigned char>(file[at++]);
  };
  for (Index x = 0, y = 0; y < height;) {
    const Index repeats = next(), code = next();
    if (repeats == 0 && code < 3) {
      // The end of the row, the end of the picture, or a jump.
      x = code == 2 ? x + next() : 0;
      y += code == 2 ? next() : code == 1 ? height : 1;
      continue;
    }
    const std::size_t start = at;
    for (Index i = 0, byte = code; i < (repeats > 0 ? repeats : code); ++i, ++x) {
      if (repeats == 0 && (!has_nibbles || i % 2 == 0)) byte = next();
      const Index index = !has_nibbles ? byte : i % 2 == 0 ? byte >> 4 : byte & 15;
      if (x < width) indices[y * row + x] = static_cast<char>(index);
    }
    at += (at - start) % 2;
  }
  if (get<std::uint32_t>(plain, 46) == 0 && has_nibbles) put<std::uint32_t>(plain, 46, 16);
  put<std::uint16_t>(plain, 28, 8);
  put(plain, 30, kUncompressed);
  return plain + indices;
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

  const bool has_runs =
      (packing == kRunsOfBytes && bits == 8) || (packing == kRunsOfNibbles && bits == 4);
  const bool is_plain = packing == kUncompressed || packing == kBitFields;
  if (!is_plain && !has_runs) refuse("its BMP compression (number {}) is unknown", packing);
  Index channels = 3;
  if (bits <= 8) {
    const Index entry_size = is_old ? 3 : 4, used = is_old ? 0 : get<std::uint32_t>(head, 46);
    if (used > 256) refuse("its BMP header is damaged");
    const Index colours = used > 0 ? used : Index{1} << bits;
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
  if (has_runs) reader->prepare = without_runs;
  file.bytes->require(start + (is_plain ? divide_up<Index>(width * bits, 32) * 4 * height
                                        : get<std::uint32_t>(head, 34)));
  return reader;
}

}  // namespace quell::io
