#include "core/recipe.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/method.h"

namespace quell {

void check(const Recipe& recipe) {
  const Method& method = method_named(recipe.method);
  for (const auto& [flag, values] : recipe.parameters) {
    const Parameter* parameter = method.find(flag);
    if (parameter == nullptr)
      throw UsageError(fmt::format("{} has no parameter --{}.", method.id, flag));
    if (values.empty()) throw UsageError(fmt::format("--{} has no value.", flag));
    for (const Value& value : values) check(*parameter, value);
  }
  check({.flag = "strength"}, recipe.strength);
  check({.flag = "epsilon"}, recipe.epsilon);
  check({.flag = "max-error"}, recipe.max_error);
  check({.flag = "check-every", .kind = Parameter::Kind::integer},
        static_cast<double>(recipe.check_every));
  check(recipe.noise);
  if (recipe.max_error > 0 && !method.has_gap) {
    throw UsageError(fmt::format(
        "--max-error needs a duality gap, which {} does not have; use --epsilon.", method.id));
  }
  if (recipe.spacing) {
    for (const double step : *recipe.spacing)
      check({.flag = "spacing", .minimum_excluded = true}, step);
  }
}

}  // namespace quell
