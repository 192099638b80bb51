#pragma once

#include <filesystem>
#include <string>

#include "core/portable.h"
#include "io/modules/module.h"

namespace quell::io {

struct GdcmModule {
  static constexpr std::string_view kName = "gdcm";

  struct Decoded {
    std::string samples;
    bool is_planar = false;
  };

  /// All frames of a file with compressed pixel data, which must come to `bytes`.
  Decoded (*decode)(const std::filesystem::path& path, Index bytes);
};

}  // namespace quell::io
