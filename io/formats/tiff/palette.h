#pragma once

#include "io/formats/tiff/pages.h"

namespace quell::io {

/// All reds, all greens and all blues as 16-bit numbers; empty where the page has no such table.
std::string colour_map(const TiffHandle& tags, const PageKind& kind);

/// Turns a page's indices into 8-bit RGB.
class Palette {
 public:
  /// From a colour_map() that is not empty.
  explicit Palette(std::string_view map);
  void read(const TiffPages& pages, const Page& page, const Region& region,
            std::byte* samples) const;

 private:
  std::vector<std::byte> colours_;
};

}  // namespace quell::io
