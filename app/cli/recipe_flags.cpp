#include "app/cli/recipe_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>

#include "core/error.h"
#include "core/method.h"
#include "core/recipe_json.h"

namespace quell::cli {
namespace {

constexpr Index kLargestRecipe = Index{64} << 20;

Recipe read_recipe(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 65536> block; file.read(block.data(), block.size()).gcount() > 0;) {
    text.append(block.data(), file.gcount());
    if (std::ssize(text) > kLargestRecipe) {
      throw UsageError(fmt::format("'{}' is too large to be a recipe.", path));
    }
  }
  if (!file.eof()) {
    throw Error(fmt::format("Cannot read the recipe '{}': {}.", path, std::strerror(errno)));
  }
  try {
    return recipe_from_json(text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", path, error.what()));
  }
}

std::vector<std::string> methods_taking(const std::string& flag) {
  std::vector<std::string> ids;
  for (const Method& method : methods()) {
    if (method.find(flag) != nullptr) ids.push_back(method.id);
  }
  return ids;
}

std::vector<std::string> by_channel(const std::string& text) {
  return text.empty() ? std::vector{text} : split(text, ',');
}

std::vector<Value> values_of(const Method& method, const std::string& flag,
                             const std::string& text) {
  const Parameter* parameter = method.find(flag);
  if (parameter == nullptr) {
    throw UsageError(fmt::format("{} takes no --{}; that belongs to {}.", method.id, flag,
                                 fmt::join(methods_taking(flag), ", ")));
  }
  if (parameter->kind == Parameter::Kind::toggle) return {true};
  std::vector<Value> values;
  for (const std::string& part : by_channel(text)) values.push_back(parse_value(*parameter, part));
  return values;
}

std::string placeholder(const Parameter& parameter) {
  switch (parameter.kind) {
    case Parameter::Kind::toggle:
      return "";
    case Parameter::Kind::choice:
      return fmt::to_string(fmt::join(parameter.choices, "|"));
    case Parameter::Kind::integer:
      return "N";
    default:
      return "NUMBER";
  }
}

}  // namespace

void RecipeFlags::add_to(std::vector<Option>& options) {
  const auto add = [&](const std::string& name, const char* value, const char* help, auto change) {
    const auto take = [this, name, change](const std::string& text) {
      changes_.emplace_back([=](Recipe& recipe) { change(recipe, name, text); });
    };
    options.push_back({name, value, help, take});
  };
  using Text = const std::string&;

  std::vector<std::string> ids;
  for (const Method& method : methods()) ids.push_back(method.id);
  options.push_back(text_option(
      "--method", "ID", fmt::format("{}; the default is {}", fmt::join(ids, ", "), Recipe{}.method),
      method_));
  options.push_back(text_option(
      "--recipe", "FILE.json", "Start from this recipe or report; other flags override it", file_));
  add("--strength", "K", "Multiply the default or automatic lambda by K",
      [](Recipe& recipe, Text name, Text text) { recipe.strength = parse_number(name, text, 0); });
  add("--epsilon", "E", "Stop when the relative change falls below E; 1e-4 is a good value",
      [](Recipe& recipe, Text name, Text text) { recipe.epsilon = parse_number(name, text, 0); });
  add("--max-error", "E",
      "Stop when the RMS distance to the minimiser is certified to be at most E",
      [](Recipe& recipe, Text name, Text text) { recipe.max_error = parse_number(name, text, 0); });
  add("--check-every", "N", "Measure the convergence every N iterations",
      [](Recipe& recipe, Text name, Text text) {
        recipe.check_every = parse_integer(name, text, 0, std::numeric_limits<int>::max());
      });
  add("--slicewise", "", "Smooth each slice alone, and not along Z",
      [](Recipe& recipe, Text, Text) { recipe.slicewise = true; });
  add("--guide", "FILE", "For a guided method: an image on the same grid, whose edges are kept",
      [](Recipe& recipe, Text, Text text) { recipe.guide = text; });
  add_parameters(options);
  add_noise(options);
}

void RecipeFlags::add_noise(std::vector<Option>& options) {
  const auto add = [&](const char* name, const std::string& value, const char* help, auto change) {
    const auto take = [this, change](const std::string& text) {
      changes_.emplace_back([=](Recipe& recipe) { change(recipe.noise, text); });
    };
    options.push_back({name, value, help, take, "Noise"});
  };
  const auto add_list = [&](const char* name, const char* help,
                            std::vector<double> NoiseSettings::* list) {
    add(name, "NUMBER", help, [=](NoiseSettings& noise, const std::string& text) {
      (noise.*list).clear();
      for (const std::string& part : by_channel(text)) {
        (noise.*list).push_back(parse_number(name, part, -std::numeric_limits<double>::infinity()));
      }
    });
  };
  add("--noise", fmt::to_string(fmt::join(noise_model_names(), "|")),
      "poisson is for photon counts, and rician for magnitude MRI",
      [](NoiseSettings& noise, const std::string& text) {
        const NoiseModel model = noise_model_named(text);
        // A recipe's figures for one model mean nothing to another.
        if (model == noise.model) return;
        noise = {.model = model, .region = noise.region, .despeckle = noise.despeckle};
      });
  add_list("--noise-sigma", "The noise's standard deviation, in place of the estimate",
           &NoiseSettings::sigma);
  add_list("--gain", "(poisson) The value of one photon", &NoiseSettings::gain);
  add_list("--offset", "(poisson) The value of no light", &NoiseSettings::offset);
  add_list("--read-noise", "(poisson) The standard deviation in the dark",
           &NoiseSettings::read_noise);
  add("--despeckle", "", "First replace hot pixels, dead pixels and zingers",
      [](NoiseSettings& noise, const std::string&) { noise.despeckle = true; });
}

void RecipeFlags::add_parameters(std::vector<Option>& options) {
  for (const Method& method : methods()) {
    for (const Parameter& parameter : method.parameters) {
      const auto takers = methods_taking(parameter.flag);
      if (takers.front() != method.id) continue;
      const std::string whose =
          takers.size() == methods().size() ? "" : fmt::format("({}) ", fmt::join(takers, ", "));
      const bool searchable = parameter.flag == "lambda";
      options.push_back(
          {"--" + parameter.flag, placeholder(parameter) + (searchable ? "|auto" : ""),
           whose + parameter.help + (searchable ? " auto searches for the best." : ""),
           [this, flag = parameter.flag](const std::string& text) { parameters_[flag] = text; },
           "Parameters (one value, or a,b,c by channel; 'quell methods' gives the defaults)"});
    }
  }
}

Recipe RecipeFlags::recipe() const {
  Recipe recipe = file_.empty() ? Recipe{} : read_recipe(file_);
  if (!method_.empty()) {
    if (method_named(method_).id != recipe.method && !recipe.parameters.empty()) {
      throw UsageError(
          fmt::format("The parameters in '{}' are for {}, and do not carry over to {}.", file_,
                      recipe.method, method_));
    }
    recipe.method = method_;
  }
  for (const auto& [flag, text] : parameters_) {
    if (flag == "lambda") recipe.auto_lambda = text == "auto";
    if (flag == "lambda" && recipe.auto_lambda) {
      recipe.parameters.erase(flag);
    } else {
      recipe.parameters[flag] = values_of(method_named(recipe.method), flag, text);
    }
  }
  const double strength_in_file = recipe.strength;
  for (const auto& change : changes_) change(recipe);
  check(recipe);
  if (recipe.strength != strength_in_file && recipe.parameters.contains("lambda")) {
    tell("--strength leaves lambda as it is, since lambda is given.");
  }
  return recipe;
}

}  // namespace quell::cli
