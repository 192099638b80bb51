#pragma once

#include "core/compare.h"

namespace quell::cli {

/// Every comparison's picture is the same size, so its file can be made before the runs.
ImageInfo comparison_picture_info();

/// The middle slice of both results and of their difference, both convergence curves and the
/// verdict.
Image comparison_picture(const Comparison& comparison);

}  // namespace quell::cli
