#include "cpu/backend.h"

#include "tests/core/engine.h"

namespace quell::test {
namespace {

TEST(Cpu, ThreadsAndTilesChangeNoBit) {
  for (const Shape& sizes : {Shape{.y = 150, .x = 611}, Shape{.z = 21, .y = 43, .x = 77}}) {
    const Image input = noisy_image(sizes);
    for (Recipe recipe : every_scheme(13)) {
      if (recipe.method == "nltv") recipe.set("search-radius", 1.0);
      const Solved alone = solve(*cpu::make_backend({.threads = 1}), input, recipe);
      const Solved shared =
          solve(*cpu::make_backend({.threads = 7, .cache_bytes = 40'000}), input, recipe);
      EXPECT_EQ(largest_difference(alone.values, shared.values), 0) << label_of(recipe, sizes);
      EXPECT_EQ(alone.report.history.back().energy, shared.report.history.back().energy)
          << label_of(recipe, sizes);
    }
  }
}

TEST(Cpu, RowsThatAreSplitByColourChangeNoBit) {
  // Passes of each depth give tiles whose margins begin on either colour.
  for (const Shape& sizes : {Shape{.y = 40, .x = 1333}, Shape{.z = 13, .y = 21, .x = 150}}) {
    const Image input = noisy_image(sizes);
    for (const std::string& instructions : cpu::instruction_sets()) {
      Recipe recipe{"sb-tv"};
      recipe.set("iterations", 7.0);
      const Solved alone =
          solve(*cpu::make_backend({.threads = 1, .instructions = instructions}), input, recipe);
      const auto tiled =
          cpu::make_backend({.threads = 5, .instructions = instructions, .cache_bytes = 40'000});
      for (recipe.check_every = 1; recipe.check_every <= 4; ++recipe.check_every) {
        EXPECT_EQ(largest_difference(alone.values, solve(*tiled, input, recipe).values), 0)
            << instructions << ", " << label_of(recipe, sizes) << ", " << recipe.check_every;
      }
    }
  }
}

constexpr Index kStripWidth = 23;

/// Solves a strip that is too narrow for any loop but the border's, and compares all of it that the
/// cuts cannot have reached.
void expect_strip_to_match(Backend& backend, const Image& input, const Recipe& recipe,
                           const Image& all, Index left) {
  constexpr Index kReach = 10;
  const Shape& sizes = input.info().sizes;
  const Region strip{{.x = left}, {.y = sizes.y, .x = kStripWidth}};
  const Image part = image_of(
      strip.size, solve(backend, {.input = &input, .recipe = recipe, .region = strip}).values);
  const Index first = left == 0 ? 0 : kReach,
              end = left + kStripWidth == sizes.x ? kStripWidth : kStripWidth - kReach;
  const Shape compared{.y = sizes.y, .x = end - first};
  EXPECT_EQ(read_values<double>(part, {{.x = first}, compared}),
            read_values<double>(all, {{.x = left + first}, compared}))
      << backend.description() << ", " << label_of(recipe, sizes) << ", from " << left;
}

TEST(Cpu, TheLoopsForInnerVoxelsChangeNoBit) {
  for (const std::string& instructions : cpu::instruction_sets()) {
    const auto backend = cpu::make_backend({.threads = 1, .instructions = instructions});
    for (const Index width : {127, 128, 129, 130, 255, 256, 257, 258}) {
      const Image input = noisy_image({.y = 12, .x = width});
      for (Recipe recipe : every_scheme(2)) {
        recipe.spacing = {width % 2 == 0 ? 1.5 : 1, 1, 1};
        if (recipe.method == "nltv") {
          recipe.set("search-radius", 1.0);
          recipe.set("patch-radius", static_cast<double>(1 + width % 3));
        }
        const Image all = image_of(input.info().sizes, solve(*backend, input, recipe).values);
        for (const Index left : {Index{0}, Index{51}, width - kStripWidth})
          expect_strip_to_match(*backend, input, recipe, all, left);
      }
    }
  }
}

TEST(Cpu, EveryInstructionSetAgrees) {
  for (const Shape& sizes : {Shape{.y = 45, .x = 71}, Shape{.z = 9, .y = 14, .x = 23}}) {
    const Image input = noisy_image(sizes);
    for (const Recipe& recipe : every_scheme(20)) {
      const Solved widest = solve(*cpu::make_backend(), input, recipe);
      for (const std::string& instructions : cpu::instruction_sets()) {
        const Solved solved =
            solve(*cpu::make_backend({.instructions = instructions}), input, recipe);
        EXPECT_TRUE(agree(widest, solved.values))
            << instructions << ", " << label_of(recipe, sizes);
        EXPECT_NEAR(solved.report.history[0].energy.value_or(1) /
                        widest.report.history[0].energy.value_or(1),
                    1, 1e-4);
      }
    }
  }
}

TEST(Cpu, SumsRepeatExactlyOnAnyNumberOfThreads) {
  const Image values = noisy_image({.y = 301, .x = 997});
  const auto square_on = [&](int threads) {
    const auto backend = cpu::make_backend({.threads = threads});
    return started_solver(*backend, {.input = &values})->measure().at(0).square;
  };
  EXPECT_GT(square_on(1), 0);
  EXPECT_EQ(square_on(1), square_on(5));
}

}  // namespace
}  // namespace quell::test
