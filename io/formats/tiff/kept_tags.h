#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "io/base/fault.h"

// Tags that go from a TIFF that was read to one that is written, through ImageInfo::metadata.
namespace quell::io {

/// DocumentName, Make, Model, PageName, DateTime, Artist, HostComputer and Copyright.
constexpr std::array<std::uint16_t, 8> kKeptTextTags{269, 271, 272, 285, 306, 315, 316, 33432};

/// The entry holds the tag's values as they are written.
inline std::string tag_key(std::uint32_t tag) { return fmt::format("tiff/tag/{}", tag); }

/// "x y unit" of a resolution that is for printing, and so no spacing.
constexpr const char* kPrintResolution = "tiff/print_resolution";

}  // namespace quell::io
