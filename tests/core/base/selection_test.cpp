#include "core/base/selection.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace quell {
namespace {

void expect_as_sorting(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  const Index last = std::ssize(values) - 1;
  for (Index step = 0; step <= 20; ++step) {
    const Index rank = last * step / 20;
    EXPECT_EQ(value_at_rank(values, rank), sorted[rank]) << rank << " of " << values.size();
  }
}

TEST(Selection, GivesWhatSortingGivesInAnyOrderAndWithTies) {
  std::mt19937 random(3);
  for (const int count : {1, 2, 12, 13, 101, 2001, 9000}) {
    for (const unsigned kinds : {1U, 2U, 17U, 1U << 30}) {
      std::vector<double> values(count);
      for (double& value : values) value = static_cast<double>(random() % kinds) - 8;
      expect_as_sorting(values);
      std::ranges::sort(values);
      expect_as_sorting(values);
      std::reverse(values.begin() + count / 2, values.end());
      expect_as_sorting(values);
      values.front() = INFINITY;
      expect_as_sorting(values);
    }
  }
}

TEST(Selection, AQuantileIsTheNearestValue) {
  const std::vector<double> values{30, 10, 40, 20};
  EXPECT_EQ(quantile(values, 0), 10);
  EXPECT_EQ(quantile(values, 0.3), 20);
  EXPECT_EQ(quantile(values, 0.6), 30);
  EXPECT_EQ(quantile(values, 1), 40);
}

}  // namespace
}  // namespace quell
