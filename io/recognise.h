#pragma once

#include "io/base/reader.h"

namespace quell::io {

/// Opens the file and reads its first bytes, through gzip if need be.
Opening begin_opening(const std::filesystem::path& path, std::string dataset = "");

enum class FileKind { image, dicom, other };

/// By content. A file that cannot be read is `other`.
FileKind kind_of(const std::filesystem::path& path);

/// By content. Null for a file in no known format.
std::unique_ptr<Reader> open_recognised(const Opening& file);

}  // namespace quell::io
