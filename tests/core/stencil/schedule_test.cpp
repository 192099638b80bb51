#include <random>

#include "tests/core/engine.h"
#include "tests/core/stencil/plain_schedule.h"

namespace quell::test {
namespace {

using Schedule = OnEachDevice;
QUELL_ON_EACH_DEVICE(Schedule);

/// Sides of 1, and sides around the widths of vectors and tiles. The volume stays small.
Shape odd_shape(std::mt19937& random, int axes) {
  constexpr Index kShort[]{1, 2, 3, 5, 9},
      kLong[]{15, 17, 24, 31, 33, 57, 64, 65, 113, 127, 129, 249};
  const auto pick = [&](const auto& lengths) { return lengths[random() % std::size(lengths)]; };
  std::array sides{pick(kLong), axes == 2 ? pick(kShort) + 8 * pick(kShort) - 8 : pick(kShort),
                   axes == 3 ? pick(kShort) + 1 : 1};
  std::shuffle(sides.begin(), sides.begin() + axes, random);
  return {.z = sides[2], .y = sides[1], .x = sides[0]};
}

TEST_P(Schedule, MatchesOneSweepForEachStageOnOddShapes) {
  std::mt19937 random(7);
  for (Recipe recipe : every_scheme(1)) {
    for (int trial = 0; trial < 8; ++trial) {
      Shape sizes = odd_shape(random, recipe.method == "tnv" ? 2 : 2 + trial % 2);
      if (recipe.method == "tnv") sizes.c = 1 + trial % 4;
      recipe.set("iterations", static_cast<double>(1 + random() % 19));
      recipe.spacing = {1, 1 + 0.25 * (trial / 2 % 2), 1 + 0.5 * (trial / 4 % 2)};
      const Image input = noisy_image(sizes, random()), guide = noisy_image(sizes, random());
      const Survey known(sizes.c, {.median = 0.5, .range = 1, .sigma = 0.08});
      const Job job =
          with_named_inputs({.input = &input, .recipe = recipe, .survey = known}, &guide, known);
      if (const auto expected = solve_plainly(job)) {
        EXPECT_TRUE(agree(solve(backend(), job, {.history = false}), *expected))
            << label_of(recipe, sizes);
      }
    }
  }
}

TEST_P(Schedule, TheDepthOfAPassChangesNoBit) {
  for (const Shape& sizes : {Shape{.y = 301, .x = 533}, Shape{.z = 37, .y = 75, .x = 139}}) {
    const Image input = noisy_image(sizes);
    for (const Recipe& recipe : every_scheme(17)) {
      if (recipe.method == "nltv") continue;
      Job job{&input, recipe};
      const Solved deep = solve(backend(), job, {.history = false});
      job.recipe.check_every = 1;
      const Solved shallow = solve(backend(), job);
      EXPECT_EQ(largest_difference(deep.values, shallow.values), 0) << label_of(recipe, sizes);
      EXPECT_EQ(deep.report.tolerance, shallow.report.tolerance) << label_of(recipe, sizes);
    }
  }
}

TEST_P(Schedule, NorDoesTheDepthThatOnlyLargeImagesGet) {
  const Image input = noisy_image({.y = 1999, .x = 1301});
  for (const Recipe& recipe : every_scheme(8)) {
    if (recipe.method != "fgp-tv" && recipe.method != "pd-tv") continue;
    const Solved deep = solve(backend(), {&input, recipe}, {.history = false});
    EXPECT_EQ(largest_difference(deep.values, solve(backend(), input, recipe).values), 0)
        << label_of(recipe);
  }
}

TEST_P(Schedule, FramesSolvedTogetherEqualFramesSolvedAlone) {
  for (const Shape& sizes :
       {Shape{.t = 3, .y = 21, .x = 35}, Shape{.t = 3, .z = 5, .y = 9, .x = 19}}) {
    const Image input = noisy_image(sizes);
    for (const Recipe& recipe : every_scheme(9)) {
      Job job{&input, recipe};
      const Solved together = solve(backend(), job);
      job.region = whole(sizes);
      job.region->origin.t = job.region->size.t = 1;
      const Index count = job.region->size.count();
      const std::vector<double> middle(together.values.begin() + count,
                                       together.values.begin() + 2 * count);
      EXPECT_EQ(solve(backend(), job).values, middle) << label_of(recipe, sizes);
    }
  }
}

TEST_P(Schedule, ARegionWithAMarginHoldsTheWholeImagesResult) {
  const Shape sizes{.y = 90, .x = 100};
  const Image input = noisy_image(sizes);
  // The origin is odd, so that sb-tv's colours depend on it.
  const Region region{{.y = 8, .x = 11}, {.y = 70, .x = 80}};
  const Region inner{{.y = 20, .x = 20}, {.y = 30, .x = 40}};
  for (const Recipe& recipe : every_scheme(3)) {
    const Image all = image_of(sizes, solve(backend(), input, recipe).values);
    const Image part =
        image_of(region.size,
                 solve(backend(), {.input = &input, .recipe = recipe, .region = region}).values);
    EXPECT_EQ(read_values<double>(part, inner),
              read_values<double>(all, {region.origin + inner.origin, inner.size}))
        << label_of(recipe, sizes);
  }
}

TEST_P(Schedule, AWidePatchSearchIsAsOnTheCpu) {
  // A GPU takes these in several turns.
  for (const auto& [sizes, search] :
       {std::pair{Shape{.y = 50, .x = 61}, 20.0}, {{.z = 9, .y = 14, .x = 19}, 5.0}}) {
    const Image input = noisy_image(sizes);
    const Recipe recipe = recipe_of("nltv", {{"search-radius", search}, {"patch-radius", 2.0}});
    const Solved solved = solve(backend(), input, recipe);
    EXPECT_TRUE(agree(solved, solve(*backend_named("cpu"), input, recipe).values));
    EXPECT_GT(rms_difference(solved.values, values_of(input)), 0.03);
  }
}

TEST_P(Schedule, TnvGivesTheSameInSweepsAsInTheWavefront) {
  // Channels of zeros add nothing to the singular values, and take the count past the wavefront's.
  const Shape three{.c = 3, .y = 33, .x = 45}, many{.c = 64, .y = 33, .x = 45};
  std::vector<double> values = values_of(noisy_image(three));
  const Recipe recipe = recipe_of("tnv", {{"lambda", 0.05}, {"iterations", 30.0}});
  const Solved marched = solve(backend(), image_of(three, values), recipe);
  values.resize(many.count());
  const Solved swept = solve(backend(), image_of(many, values), recipe);
  EXPECT_TRUE(agree(marched, swept.values));
  EXPECT_NEAR(
      swept.report.history.back().energy.value() / marched.report.history.back().energy.value(), 1,
      1e-6);
}

}  // namespace
}  // namespace quell::test
