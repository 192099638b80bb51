#pragma once

#include "app/cli/command.h"
#include "io/read_options.h"

namespace quell::cli {

/// --noise-region, in the form of --crop. `target` must outlive it.
Option noise_region_option(std::optional<Crop>& target);

/// Closes the open ends. survey() checks that the region is inside the image.
Region region_of(const Crop& ranges, const Shape& sizes);

}  // namespace quell::cli
