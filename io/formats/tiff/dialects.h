#pragma once

#include "io/formats/tiff/handle.h"
#include "io/formats/tiff/stack.h"

// How writers other than ImageJ and OME state a TIFF's axes and spacing.
namespace quell::io {

/// From tifffile's description, Zeiss's LSM tag or MetaMorph's STK tag; otherwise all `pages` are
/// slices. May count more planes than pages, where they follow the first page's samples.
Stack read_dialect(const TiffHandle& first, std::string_view description, Index pages,
                   ImageInfo& info);

}  // namespace quell::io
