#include "io/formats/dicom/pixels.h"

#include <cmath>

#include "core/host_memory.h"
#include "io/base/text.h"
#include "io/modules/gdcm.h"
#include "io/recognise.h"

namespace quell::io::dicom {
namespace {

constexpr Tag kSamplesPerPixel = 0x00280002, kPhotometric = 0x00280004, kPlanar = 0x00280006;
constexpr Tag kFrameCount = 0x00280008, kRows = 0x00280010, kColumns = 0x00280011;
constexpr Tag kBitsAllocated = 0x00280100, kBitsStored = 0x00280101, kSigned = 0x00280103;
constexpr Tag kRedDescriptor = 0x00281101, kRedTable = 0x00281201;
constexpr Index kLargestUnpacked = Index{2} << 30;

bool has_palette(const DataSet& set) { return set.top.text(kPhotometric) == "PALETTE COLOR"; }

bool is_subsampled(const DataSet& set) {
  return !set.is_encapsulated && set.top.text(kPhotometric) == "YBR_FULL_422";
}

DType stored_type(const DataSet& set) {
  if (set.pixels_tag != kPixelData) {
    return set.pixels_tag == kFloatPixelData ? DType::float32 : DType::float64;
  }
  const int bits = set.top.word(kBitsAllocated);
  if (bits == 1 && !set.is_encapsulated) return DType::uint8;
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64) {
    refuse("its samples take {} bits each, which Quell does not read", bits);
  }
  return parse_dtype(fmt::format("{}int{}", set.top.word(kSigned) == 0 ? "u" : "", bits));
}

ImageInfo stored_frames(const DataSet& set) {
  const Elements& top = set.top;
  if (set.pixels_tag == 0) {
    refuse("{}", top.word(kRows) == 0 ? "it is a DICOM file without an image"
                                      : "it is truncated, ending before its pixel data");
  }
  const Index frames = std::max<Index>(to_integer(top.text(kFrameCount)).value_or(1), 1);
  ImageInfo info{{1, top.word(kSamplesPerPixel, 1), frames, top.word(kRows), top.word(kColumns)},
                 stored_type(set)};
  const Index bytes = checked_bytes(info.sizes, info.dtype);
  const bool is_bits = top.word(kBitsAllocated) == 1;
  const Index needed = is_bits              ? divide_up<Index>(bytes, 8)
                       : is_subsampled(set) ? bytes / 3 * 2
                                            : bytes;
  if (!set.is_encapsulated && set.pixels_length < needed) {
    refuse("its header promises {} bytes of pixel data, but it holds {}", needed,
           set.pixels_length);
  }
  if (set.is_encapsulated && frames > set.pixels_length / 8) {
    refuse("its header promises {} frames, more than its pixel data can hold", frames);
  }
  if ((set.is_encapsulated || needed != bytes) && bytes > kLargestUnpacked) {
    refuse("its {} of compressed pixel data are past the limit of 2 GiB", format_bytes(bytes));
  }
  const std::string_view colours = top.text(kPhotometric);
  const bool is_ybr = colours.starts_with("YBR_FULL");
  if ((is_ybr && (info.dtype != DType::uint8 || info.sizes.c != 3)) ||
      colours.starts_with("YBR_PARTIAL") || (is_subsampled(set) && info.sizes.x % 2 != 0) ||
      (has_palette(set) && (top.values.count(kRedTable) == 0 || size_of(info.dtype) > 2))) {
    refuse("its colours ({}) are stored in a way that Quell does not read", printable(colours));
  }
  info.rgb = info.sizes.c == 3;
  return info;
}

/// The bits above those stored may hold anything, such as an overlay.
void keep_stored_bits(std::byte* samples, Index count, DType dtype, int stored_bits) {
  with_type(dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const int spare = 8 * static_cast<int>(sizeof(T)) - stored_bits;
      if (stored_bits < 1 || spare < 1) return;
      for (T& value : std::span(reinterpret_cast<T*>(samples), count)) {
        value = static_cast<T>(static_cast<T>(value << spare) >> spare);
      }
    }
  });
}

void ybr_to_rgb(std::uint8_t* planes, Index count) {
  for (Index i = 0; i < count; ++i) {
    const double y = planes[i], blue = planes[count + i] - 128, red = planes[2 * count + i] - 128;
    const std::array rgb{y + 1.402 * red, y - 0.344136 * blue - 0.714136 * red, y + 1.772 * blue};
    for (int c = 0; c < 3; ++c) {
      planes[c * count + i] = static_cast<std::uint8_t>(std::clamp(std::rint(rgb[c]), 0.0, 255.0));
    }
  }
}

}  // namespace

ImageInfo frames_in(const DataSet& set) {
  ImageInfo info = stored_frames(set);
  if (has_palette(set)) {
    info.sizes.c = 3;
    info.dtype = DType::uint8;
    info.rgb = true;
  }
  return info;
}

Pixels::Pixels(const std::filesystem::path& path)
    : path_(path),
      set_(read_data_set(begin_opening(path))),
      stored_(stored_frames(set_)),
      frames_(frames_in(set_)) {}

void Pixels::read(const Region& region, std::byte* samples) const {
  if (has_palette(set_)) return read_through_palette(region, samples);
  if (!plain().is_ybr) return read_stored(region, samples);
  Region colours = region;
  colours.origin.c = 0;
  colours.size.c = 3;
  const Index count = region.size.y * region.size.x;
  std::vector<std::uint8_t> planes(3 * count);
  read_stored(colours, reinterpret_cast<std::byte*>(planes.data()));
  ybr_to_rgb(planes.data(), count);
  std::memcpy(samples, &planes[region.origin.c * count], region.size.count());
}

const Pixels::Plain& Pixels::plain() const {
  const std::scoped_lock lock(mutex_);
  if (!plain_) plain_ = unpack();
  return *plain_;
}

Pixels::Plain Pixels::unpack() const {
  const Elements& top = set_.top;
  const Index count = stored_.sizes.count();
  const bool is_ybr = top.text(kPhotometric).starts_with("YBR_FULL");
  if (set_.is_encapsulated) {
    auto decoded = module_of<GdcmModule>().decode(path_, count * size_of(stored_.dtype));
    return {std::make_shared<MemoryBytes>(std::move(decoded.samples)), 0, decoded.is_planar, false,
            is_ybr};
  }
  Plain plain{set_.bytes, set_.pixels_offset, top.word(kPlanar) == 1, top.big_endian, is_ybr};
  const bool is_bits = top.word(kBitsAllocated) == 1;
  const bool swaps_words = top.big_endian && set_.pixels_are_words && size_of(stored_.dtype) == 1;
  if (!is_bits && !swaps_words && !is_subsampled(set_)) return plain;

  std::string packed = set_.bytes->text(set_.pixels_offset, set_.pixels_length);
  if (swaps_words)
    swap_bytes(reinterpret_cast<std::byte*>(packed.data()), std::ssize(packed) / 2, 2);
  std::string samples(count, '\0');
  for (Index i = 0; i < count; ++i) {
    // Two pixels' brightness is followed by the colour that they share.
    constexpr std::array kInPair{0, 2, 3, 1, 2, 3};
    samples[i] = is_bits               ? static_cast<char>(packed[i / 8] >> i % 8 & 1)
                 : is_subsampled(set_) ? packed[i / 6 * 4 + kInPair[i % 6]]
                                       : packed[i];
  }
  plain.bytes = std::make_shared<MemoryBytes>(std::move(samples));
  plain.offset = 0;
  return plain;
}

void Pixels::read_stored(const Region& region, std::byte* samples) const {
  const Plain& source = plain();
  read_array(
      *source.bytes,
      dense_layout(source.is_planar ? "ZCYX" : "ZYXC", stored_, source.offset, source.big_endian),
      region, samples);
  keep_stored_bits(samples, region.size.count(), stored_.dtype, set_.top.word(kBitsStored));
}

void Pixels::read_through_palette(const Region& region, std::byte* samples) const {
  const Elements& top = set_.top;
  Region plane = region;
  plane.origin.c = 0;
  plane.size.c = 1;
  const Index count = plane.size.count(), width = size_of(stored_.dtype);
  std::vector<std::byte> indices(count * width);
  read_stored(plane, indices.data());
  for (Index c = 0; c < region.size.c; ++c) {
    const auto descriptor = top.values.find(kRedDescriptor + region.origin.c + c);
    const auto table = top.values.find(kRedTable + region.origin.c + c);
    if (descriptor == top.values.end() || table == top.values.end())
      refuse("its palette is damaged");
    const auto field = [&](int i) {
      return get<std::uint16_t>(descriptor->second, 2 * i, top.big_endian);
    };
    const Index entries = field(0) == 0 ? 65536 : field(0), first = field(1);
    const bool has_words = std::ssize(table->second) >= 2 * entries;
    const int shift = field(2) > 8 ? 8 : 0;
    for (Index i = 0; i < count; ++i) {
      Index index = 0;
      std::memcpy(&index, &indices[i * width], width);
      index = std::clamp<Index>(index - first, 0, entries - 1);
      samples[c * count + i] = static_cast<std::byte>(
          has_words ? get<std::uint16_t>(table->second, 2 * index, top.big_endian) >> shift
                    : get<std::uint8_t>(table->second, index));
    }
  }
}

}  // namespace quell::io::dicom
