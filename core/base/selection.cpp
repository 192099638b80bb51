#include "core/base/selection.h"

#include <algorithm>
#include <cmath>
#include <memory>

namespace quell {
namespace {

constexpr Index kFewValues = 12;
/// Far more than any but a contrived order takes.
constexpr int kMostRounds = 48;

/// One of a few values, near the wanted rank but towards the middle, so that the larger part goes.
double pivot_for(std::span<const double> values, Index rank) {
  constexpr Index kMostTried = 31;
  const Index count = std::ssize(values), tried = count > 2000 ? kMostTried : count > 100 ? 7 : 3;
  double few[kMostTried];
  for (Index i = 0; i < tried; ++i) few[i] = values[(2 * i + 1) * count / (2 * tried)];
  const Index own = rank * tried / count, margin = tried / 12;
  double* const chosen = few + (2 * own < tried ? own + margin : own - margin);
  std::nth_element(few, chosen, few + tried);
  return *chosen;
}

}  // namespace

// Hoare's selection, without the branch that std::nth_element mispredicts for every other value.
double value_at_rank(std::span<const double> values, Index rank) {
  const auto room = std::make_unique_for_overwrite<double[]>(2 * values.size());
  double *const lower = room.get(), *const higher = lower + values.size();
  for (int round = 0; round < kMostRounds && std::ssize(values) > kFewValues; ++round) {
    const double pivot = pivot_for(values, rank);
    Index below = 0, above = 0;
    for (const double value : values) {
      lower[below] = higher[above] = value;
      below += static_cast<Index>(value < pivot);
      above += static_cast<Index>(value > pivot);
    }
    const Index up_to_pivot = std::ssize(values) - above;
    if (rank >= below && rank < up_to_pivot) return pivot;
    values = rank < below ? std::span(lower, below) : std::span(higher, above);
    if (rank >= below) rank -= up_to_pivot;
  }
  if (values.data() != lower) std::ranges::copy(values, lower);
  std::nth_element(lower, lower + rank, lower + values.size());
  return lower[rank];
}

double quantile(std::span<const double> values, double share) {
  return value_at_rank(values, std::llround(share * static_cast<double>(values.size() - 1)));
}

}  // namespace quell
