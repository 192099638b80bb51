#pragma once

#include "app/cli/command.h"
#include "io/write.h"

namespace quell::cli {

/// Adds --dtype, --rescale, --jpeg-quality and --overwrite. `target` must outlive them.
void add_write_options(std::vector<Option>& options, WriteOptions& target);

/// Creates the image and tells the user what the format will change or leave out.
std::unique_ptr<OutputImage> create_output(const std::string& path, const ImageInfo& info,
                                           const WriteOptions& options);

}  // namespace quell::cli
