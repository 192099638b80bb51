#include "io/base/parallel.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace quell::io {
namespace {

TEST(ParallelFor, DoesEachItemOnceForSeveralCallersAtATime) {
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([] {
      for (Index count = 0; count < 200; ++count) {
        std::vector<int> visits(3 * count);
        parallel_for(count,
                     [&](Index i) { parallel_for(3, [&](Index k) { ++visits[3 * i + k]; }); });
        EXPECT_EQ(std::ranges::count(visits, 1), 3 * count);
      }
    });
  }
}

TEST(ParallelFor, RethrowsTheFirstFailureInOrder) {
  std::string failure;
  try {
    parallel_for(1000, [](Index i) {
      if (i >= 17) throw std::runtime_error(std::to_string(i));
    });
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  EXPECT_EQ(failure, "17");
}

}  // namespace
}  // namespace quell::io
