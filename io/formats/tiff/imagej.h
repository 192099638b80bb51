#pragma once

#include "io/formats/tiff/stack.h"

// ImageJ's description of a hyperstack, and its private tags with colours, labels and overlays.
namespace quell::io {

constexpr std::uint32_t kImageJCountsTag = 50838, kImageJBlocksTag = 50839;

inline bool is_imagej(std::string_view description) {
  return description.starts_with("ImageJ=") || description.starts_with("SCIFIO=");
}

/// `info.spacing` comes in as the resolution tags give it, and `samples` is that of a page. Fills
/// in spacing, unit, scaling and metadata.
Stack read_imagej(std::string_view description, Index samples, ImageInfo& info,
                  std::vector<std::string>& notes);
/// `counts` is the first tag as 32-bit numbers in the machine's order.
void read_imagej_blocks(std::string_view counts, std::string_view blocks, ImageInfo& info);

std::string imagej_description(const ImageInfo& info, const std::string& recipe);

struct ImageJBlocks {
  std::vector<std::uint32_t> counts;
  std::string bytes;
};

/// For a little-endian file; empty if there are none.
ImageJBlocks imagej_blocks(const ImageInfo& info);

}  // namespace quell::io
