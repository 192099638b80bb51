#include "io/formats/tiff/palette.h"

namespace quell::io {

std::string colour_map(const TiffHandle& tags, const PageKind& kind) {
  std::array<const std::uint16_t*, 3> planes{};
  if (kind.photometric != PHOTOMETRIC_PALETTE || kind.bits > 16 || kind.samples != 1 ||
      TIFFGetField(tags.get(), TIFFTAG_COLORMAP, planes.data(), &planes[1], &planes[2]) != 1) {
    return "";
  }
  std::string map;
  for (const std::uint16_t* plane : planes) {
    map.append(reinterpret_cast<const char*>(plane), std::size_t{2} << kind.bits);
  }
  return map;
}

Palette::Palette(std::string_view map) {
  // Some old writers put 8-bit colours in the 16-bit table.
  bool is_wide = false;
  for (std::size_t i = 1; i < map.size(); i += 2) is_wide |= map[i] != 0;
  for (std::size_t i = is_wide ? 1 : 0; i < map.size(); i += 2) {
    colours_.push_back(static_cast<std::byte>(map[i]));
  }
}

void Palette::read(const TiffPages& pages, const Page& page, const Region& region,
                   std::byte* samples) const {
  Region plane = region;
  plane.origin.c = 0;
  plane.size.c = 1;
  const Index count = plane.size.count(), width = size_of(page.kind.dtype());
  const Index entries = std::ssize(colours_) / 3;
  const HostBytes indices = allocate_host(count * width);
  pages.read(page, plane, indices.get());
  for (Index c = 0; c < region.size.c; ++c) {
    const std::byte* colours = &colours_[(region.origin.c + c) * entries];
    for (Index i = 0; i < count; ++i) {
      const Index index = width == 1 ? std::to_integer<Index>(indices[i])
                                     : reinterpret_cast<const std::uint16_t*>(indices.get())[i];
      samples[c * count + i] = colours[index & (entries - 1)];
    }
  }
}

}  // namespace quell::io
