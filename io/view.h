#pragma once

#include "io/base/reader.h"

namespace quell::io {

/// The stored image as the user asked for it: axes renamed, spacing replaced, cropped. Its errors
/// name `path`. Throws UsageError for options that do not fit the image.
std::unique_ptr<ImageFile> view_of(std::unique_ptr<Reader> stored,
                                   const std::filesystem::path& path, const ReadOptions& options);

}  // namespace quell::io
