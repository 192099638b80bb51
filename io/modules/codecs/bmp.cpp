#include <algorithm>
#include <array>
#include <cstring>

#include "io/base/bytes.h"
#include "io/modules/codecs/codecs.h"

namespace quell::io::codecs {
namespace {

constexpr Index kFileHeader = 14, kOldHeader = 12, kMasksAt = 54;
constexpr std::uint32_t kBitFields = 3;

/// Where red, green, blue and opacity lie in a pixel, or in a colour of the palette.
std::array<std::uint32_t, 4> masks_of(std::string_view file, bool are_stated, Index bits,
                                      int channels) {
  std::array<std::uint32_t, 4> masks{0xff0000, 0xff00, 0xff};
  if (bits == 16) masks = {0x7c00, 0x3e0, 0x1f};
  for (int c = 0; are_stated && c < channels; ++c) {
    masks[c] = get<std::uint32_t>(file, kMasksAt + 4 * c);
  }
  return masks;
}

std::uint32_t pixel_at(const char* row, Index x, Index bits) {
  std::uint32_t bytes = 0;
  std::memcpy(&bytes, row + x * bits / 8, divide_up<Index>(bits, 8));
  return bits >= 8 ? bytes : bytes >> (8 - bits - x * bits % 8) & ((1U << bits) - 1);
}

}  // namespace

bool decode_bmp(std::string_view file, cv::Mat& pixels) {
  const Index start = get<std::uint32_t>(file, 10), header = get<std::uint32_t>(file, 14);
  const bool is_old = header == kOldHeader;
  const Index bits = get<std::uint16_t>(file, is_old ? 24 : 28);
  const Index row_bytes = divide_up<Index>(pixels.cols * bits, 32) * 4;
  const int channels = pixels.channels();
  const auto masks = masks_of(
      file, !is_old && bits > 8 && get<std::uint32_t>(file, 30) == kBitFields, bits, channels);
  if (std::ranges::count(std::array{1, 4, 8, 16, 24, 32}, bits) == 0 ||
      std::count(masks.begin(), masks.begin() + channels, 0) != 0 ||
      start + row_bytes * pixels.rows > std::ssize(file)) {
    return false;
  }

  std::array<std::uint32_t, 256> palette{};
  const Index first = kFileHeader + header, entry = is_old ? 3 : 4;
  for (Index i = 0; i < std::min((start - first) / entry, std::ssize(palette)); ++i) {
    std::memcpy(&palette[i], &file[first + i * entry], 3);
  }
  const bool is_top_down = !is_old && get<std::int32_t>(file, 22) < 0;
  for (int y = 0; y < pixels.rows; ++y) {
    const char* row = &file[start + row_bytes * (is_top_down ? y : pixels.rows - 1 - y)];
    uchar* sample = pixels.ptr(y);
    for (Index x = 0; x < pixels.cols; ++x) {
      const std::uint32_t pixel = pixel_at(row, x, bits);
      const std::uint64_t colour = bits <= 8 ? palette[pixel] : pixel;
      for (int c = 0; c < channels; ++c) *sample++ = (colour & masks[c]) * 255 / masks[c];
    }
  }
  return true;
}

}  // namespace quell::io::codecs
