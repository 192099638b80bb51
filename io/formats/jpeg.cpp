#include "io/base/metadata.h"
#include "io/formats/picture.h"
#include "io/modules/opencv.h"

namespace quell::io {
namespace {

using namespace std::string_view_literals;

/// EXIF, the colour profile and comments, ready to be written again.
constexpr const char* kSegments = "jpeg/segments";
constexpr int kStartOfScan = 0xda, kExif = 0xe1, kProfile = 0xe2, kComment = 0xfe;
constexpr std::size_t kLongestSegment = 65533;

std::string segment(int marker, std::string_view data) {
  return bytes_of<std::uint16_t>(0xff00 | marker, true) +
         bytes_of<std::uint16_t>(data.size() + 2, true).append(data);
}

/// Gives the orientation in an EXIF segment, and sets it to upright there.
int take_orientation(std::string& exif) {
  constexpr std::size_t kTiffStart = 6;
  constexpr int kOrientationTag = 274;
  const bool big = has_at(exif, kTiffStart, "MM");
  if (exif.size() < kTiffStart + 8) return 1;
  std::size_t at = kTiffStart + get<std::uint32_t>(exif, kTiffStart + 4, big);
  if (at + 2 > exif.size()) return 1;
  int entries = get<std::uint16_t>(exif, at, big);
  for (at += 2; entries > 0 && at + 12 <= exif.size(); --entries, at += 12) {
    if (get<std::uint16_t>(exif, at, big) != kOrientationTag) continue;
    const int orientation = get<std::uint16_t>(exif, at + 8, big);
    put<std::uint16_t>(exif, at + 8, 1, big);
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
  }
  return 1;
}

bool starts_frame(int marker) {
  return marker >= 0xc0 && marker <= 0xcf && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
}

struct Header {
  std::string frame;
  int frame_marker = 0, orientation = 1;
  Index first_scan = 0;
  ImageInfo texts;
};

Header read_header(const Bytes& bytes) {
  Header header;
  for (Index at = 2, padding = 0;;) {
    const std::string head = bytes.text(at, 4);
    const int marker = get<std::uint8_t>(head, 1);
    if (head[0] != '\xff' || marker == 0xff) {  // Padding may precede a marker.
      if (++padding > 65536) refuse("its JPEG header is damaged");
      ++at;
      continue;
    }
    const Index length = get<std::uint16_t>(head, 2, true);
    if (length < 2) refuse("its JPEG header is damaged");
    std::string data = bytes.text(at + 4, length - 2);
    at += 2 + length;
    bool keep = marker == kProfile && data.starts_with("ICC_PROFILE");
    if (marker == kStartOfScan) {
      header.first_scan = at;
      return header;
    }
    if (starts_frame(marker)) {
      header.frame = data;
      header.frame_marker = marker;
    } else if (marker == kExif && data.starts_with("Exif\0"sv)) {
      header.orientation = take_orientation(data);
      keep = true;
    } else if (marker == kComment) {
      const auto equals = data.find('=');
      keep = !take_own_text(header.texts, data.substr(0, equals), data.substr(equals + 1));
    }
    if (keep) header.texts.metadata[kSegments] += segment(marker, data);
  }
}

}  // namespace

bool is_jpeg(const Opening& file) { return file.head.starts_with("\xff\xd8\xff"); }

std::unique_ptr<Reader> open_jpeg(const Opening& file) {
  Header header = read_header(*file.bytes);
  const int bits = get<std::uint8_t>(header.frame, 0);
  const Index height = get<std::uint16_t>(header.frame, 1, true);
  const Index width = get<std::uint16_t>(header.frame, 3, true);
  const int components = get<std::uint8_t>(header.frame, 5);
  if (bits != 8 || header.frame_marker % 4 == 3) {
    refuse("it is a lossless or {}-bit JPEG, and only the usual 8-bit kind is read", bits);
  }
  auto reader = std::make_unique<PictureReader>(
      file, "JPEG", width, height, components == 1 ? 1 : 3, DType::uint8, header.orientation);
  // The decoder fills what is missing with grey, so the end marker is looked for here.
  constexpr std::string_view kEnd = "\xff\xd9";
  const Index scans = file.size - header.first_scan;
  if (file.bytes->text(file.size - 2, 2) != kEnd &&
      file.bytes->text(header.first_scan, scans).find(kEnd) == std::string::npos) {
    refuse("it is truncated, ending in the middle of the picture");
  }
  // With Huffman coding, a block of 8 × 8 takes at least one bit.
  if (header.frame_marker < 0xc8 && width * height / (64 * 8) > scans) {
    refuse("its header promises {} × {} pixels, more than its {} bytes can hold", width, height,
           file.size);
  }
  reader->image.scaling = header.texts.scaling;
  reader->image.metadata = std::move(header.texts.metadata);
  set_entry(reader->image, kHeaderKind, "JPEG");
  if (components == 4) {
    set_entry(reader->image, kSegments, "");
    reader->about.notes.emplace_back("The CMYK picture is read as RGB.");
  }
  return reader;
}

void plan_jpeg(WritePlan& plan) {
  plan_picture(plan, {1, 3}, 65500);
  plan.notes.emplace_back("JPEG is lossy, so values will change; PNG and TIFF keep them.");
}

std::unique_ptr<Writer> create_jpeg(const Writing& writing) {
  return create_picture(
      writing, [quality = writing.jpeg_quality](const Image& image, const std::string& recipe) {
        std::string segments(entry(image.info(), kSegments));
        for (const auto& [key, text] : own_texts(image.info(), recipe)) {
          const std::string comment = fmt::format("{}={}", key, text);
          if (comment.size() <= kLongestSegment) segments += segment(kComment, comment);
        }
        std::string file = module_of<OpenCvModule>().encode_jpeg(image, quality);
        // They go after the JFIF segment, which must come first.
        return file.insert(4 + get<std::uint16_t>(file, 4, true), segments);
      });
}

}  // namespace quell::io
