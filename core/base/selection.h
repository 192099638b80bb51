#pragma once

#include <span>

#include "core/base/portable.h"

namespace quell {

/// The value that would have the index `rank` if they were sorted.
double value_at_rank(std::span<const double> values, Index rank);

/// The value nearest to `share` of the way through them. There must be at least one.
double quantile(std::span<const double> values, double share);

}  // namespace quell
