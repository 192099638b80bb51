#pragma once

#include <optional>

#include "io/formats/tiff/stack.h"

// The OME-XML description of an OME-TIFF file.
namespace quell::io {

/// Consecutive pages of one file that are consecutive planes of the stack.
struct OmeRun {
  /// Empty for the file that holds the description.
  std::string file;
  Index first_page = 0, first_plane = 0;
  /// Empty for as many as there are.
  std::optional<Index> count;
};

struct OmeImage {
  /// Sizes, type, spacing and scaling.
  ImageInfo info;
  Stack stack;
  std::vector<OmeRun> runs;
};

struct OmeDescription {
  std::vector<OmeImage> images;
  /// The file that holds the description instead, if any.
  std::string companion;
};

bool is_ome(std::string_view description);
/// `samples` is that of the file's first page, for descriptions that do not state it.
OmeDescription read_ome(std::string_view xml, Index samples = 1);
/// Keeps what else the description says of its image `number`, for ome_description().
void keep_ome(std::string_view xml, std::size_t number, ImageInfo& info);

std::string ome_description(const ImageInfo& info, const std::string& recipe);
/// OME's symbol for one of Quell's units of length; empty if it has none.
std::string_view ome_unit(std::string_view unit);

}  // namespace quell::io
