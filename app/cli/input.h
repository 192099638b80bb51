#pragma once

#include "app/cli/command.h"
#include "io/open.h"

namespace quell::cli {

/// Adds --axes, --spacing, --unit, --dataset, --raw and --crop. `target` must outlive them.
void add_read_options(std::vector<Option>& options, ReadOptions& target);

/// Opens the image and tells the user its notes.
std::unique_ptr<ImageFile> open_input(const std::string& path, const ReadOptions& options);

}  // namespace quell::cli
