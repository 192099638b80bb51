#include <zlib.h>

#include "io/base/inflate.h"
#include "io/base/metadata.h"
#include "io/formats/picture.h"

namespace quell::io {
namespace {

constexpr std::string_view kSignature = "\x89PNG\r\n\x1a\n";
constexpr std::string_view kEnd("\0\0\0\0IEND\xae\x42\x60\x82", 12);
/// The chunks on colour, print size and authorship, ready to be written again.
constexpr const char* kChunks = "png/chunks";
constexpr std::array<std::string_view, 8> kKept{"iCCP", "sRGB", "gAMA", "cHRM",
                                                "pHYs", "tEXt", "zTXt", "iTXt"};
constexpr int kPalette = 3;

std::string chunk(std::string_view type, std::string_view data) {
  const std::string body = std::string(type).append(data);
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return bytes_of<std::uint32_t>(data.size(), true) + body +
         bytes_of<std::uint32_t>(checksum, true);
}

/// Calls `visit(type, offset of the data, length)` for each chunk until it returns false.
template <class Visit>
void for_each_chunk(const Bytes& bytes, const Visit& visit) {
  for (Index at = kSignature.size();;) {
    const std::string head = bytes.text(at, 8), type = head.substr(4);
    const Index length = get<std::uint32_t>(head, 0, true);
    bytes.require(at + 12 + length);
    if (type == "IEND" || !visit(type, at + 8, length)) return;
    at += 12 + length;
  }
}

/// Only what decoding needs, with its checksums verified: libpng prints its complaints.
std::string essentials(const std::string& file) {
  std::string kept(kSignature);
  const bool has_palette = file[25] == kPalette;
  bool has_picture = false;
  for (std::size_t at = kSignature.size(); !has_at(file, at + 4, "IEND");) {
    const std::size_t length = get<std::uint32_t>(file, at, true);
    if (at + 12 + length > file.size()) refuse_as_truncated(std::ssize(file), at + 12 + length);
    const std::string_view whole = std::string_view(file).substr(at, length + 12);
    const std::string_view type = whole.substr(4, 4);
    if (type == "IHDR" || type == "IDAT" || (has_palette && (type == "PLTE" || type == "tRNS"))) {
      if (chunk(type, whole.substr(8, length)) != whole) {
        refuse("it is damaged: the checksum of its {} chunk is wrong", type);
      }
      kept += whole;
      has_picture |= type == "IDAT";
    }
    at += whole.size();
  }
  if (!has_picture) refuse("it is damaged, holding no picture data");
  return kept.append(kEnd);
}

/// OpenCV cannot write grey with alpha or text chunks, and the rest is one call to zlib.
std::string encode(const Image& image, const std::string& recipe) {
  const ImageInfo& info = image.info();
  const Shape& sizes = info.sizes;
  const Index width = size_of(info.dtype), row = sizes.x * sizes.c * width + 1;
  std::vector<std::byte> rows(row * sizes.y);
  copy_strided(image.data(), strides_of(kAxes, sizes, width), rows.data() + 1,
               {0, width, 0, row, sizes.c * width}, sizes, width);
  auto* bytes = reinterpret_cast<Bytef*>(rows.data());
  for (Index y = 0; y < sizes.y; ++y) swap_bytes(&rows[y * row + 1], sizes.x * sizes.c, width);
  for (Index y = sizes.y - 1; y > 0; --y) {
    constexpr Bytef kFilterUp = 2;
    bytes[y * row] = kFilterUp;
    for (Index i = y * row + 1; i < (y + 1) * row; ++i) bytes[i] -= bytes[i - row];
  }
  uLongf length = compressBound(rows.size());
  std::string packed(length, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &length, bytes, rows.size(), 3) != Z_OK) {
    throw std::bad_alloc();
  }
  packed.resize(length);

  std::string header(13, '\0');
  put<std::uint32_t>(header, 0, sizes.x, true);
  put<std::uint32_t>(header, 4, sizes.y, true);
  header[8] = static_cast<char>(8 * width);
  header[9] = static_cast<char>((info.rgb ? 2 : 0) + (info.alpha ? 4 : 0));
  std::string file = std::string(kSignature) + chunk("IHDR", header);
  file += entry(info, kChunks);
  for (const auto& [key, text] : own_texts(info, recipe)) {
    file += chunk("tEXt", fmt::format("{}{}{}", key, '\0', text));
  }
  constexpr std::size_t kPiece = 1 << 20;
  for (std::size_t at = 0; at < packed.size(); at += kPiece) {
    file += chunk("IDAT", std::string_view(packed).substr(at, kPiece));
  }
  return file.append(kEnd);
}

}  // namespace

bool is_png(const Opening& file) { return file.head.starts_with(kSignature); }

std::unique_ptr<Reader> open_png(const Opening& file) {
  const Bytes& bytes = *file.bytes;
  const Index width = get<std::uint32_t>(file.head, 16, true);
  const Index height = get<std::uint32_t>(file.head, 20, true);
  const int bits = get<std::uint8_t>(file.head, 24), kind = get<std::uint8_t>(file.head, 25);
  const bool is_packed = (kind == 0 || kind == kPalette) && (bits == 1 || bits == 2 || bits == 4);
  if (!has_at(file.head, 12, "IHDR") || kind > 6 || kind == 1 || kind == 5 ||
      !(is_packed || bits == 8 || (bits == 16 && kind != kPalette))) {
    refuse("its PNG header is damaged");
  }

  ImageInfo texts;
  bool alpha = kind >= 4, is_animated = false;
  const bool ends_well = bytes.text(file.size - 12, 12) == kEnd;
  for_each_chunk(bytes, [&](const std::string& type, Index offset, Index length) {
    alpha |= type == "tRNS" && kind == kPalette;
    is_animated |= type == "acTL";
    if (std::ranges::count(kKept, type) != 0) {
      const std::string data = bytes.text(offset, length);
      const std::string_view key = data.c_str();
      if (type != "tEXt" || key.size() == data.size() ||
          !take_own_text(texts, key, data.substr(key.size() + 1))) {
        texts.metadata[kChunks] += chunk(type, data);
      }
    }
    return type != "IDAT" || !ends_well;
  });

  auto reader = std::make_unique<PictureReader>(file, "PNG", width, height,
                                                ((kind & 2) != 0 ? 3 : 1) + (alpha ? 1 : 0),
                                                bits == 16 ? DType::uint16 : DType::uint8);
  if (width * height * bits / 8 / kDeflateRatio > file.size) {
    refuse("its header promises {} × {} pixels, more than its {} bytes can hold", width, height,
           file.size);
  }
  reader->image.scaling = texts.scaling;
  reader->image.metadata = std::move(texts.metadata);
  set_entry(reader->image, kHeaderKind, "PNG");
  reader->prepare = essentials;
  if (is_animated) reader->about.notes.emplace_back("Only the animation's first picture is read.");
  return reader;
}

void plan_png(WritePlan& plan) { plan_picture(plan, {1, 2, 3, 4}, 1'000'000); }

std::unique_ptr<Writer> create_png(const Writing& writing) {
  return create_picture(writing, encode);
}

}  // namespace quell::io
