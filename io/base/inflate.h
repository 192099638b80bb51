#pragma once

#include <memory>

#include "io/base/bytes.h"

namespace quell::io {

/// Deflate shrinks nothing by more than this.
constexpr Index kDeflateRatio = 1032;

/// What a gzip file holds. Reading leaves bookmarks, so no part is inflated from the start twice.
std::shared_ptr<Bytes> gunzipped(std::shared_ptr<File> file);

/// Writes the file `from`, gzipped, into the file `to`.
void gzip(const std::filesystem::path& from, const std::filesystem::path& to);

/// Inflates a bare deflate stream in memory, refusing one that grows beyond `limit`.
std::string inflate_all(std::string_view deflated, Index limit);

}  // namespace quell::io
