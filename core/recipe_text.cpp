#include "core/recipe_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/method.h"

namespace quell {
namespace {

/// One text where the channels agree, and otherwise one for each.
template <class ToText>
std::vector<std::string> texts_of(const std::vector<Value>& values, ToText to_words) {
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), to_words);
  if (std::ranges::count(texts, texts.front()) == std::ssize(texts)) texts.resize(1);
  return texts;
}

/// A path that starts with a dash would be taken for a flag.
std::string as_path(const std::string& path) { return path.starts_with('-') ? "./" + path : path; }

/// Those that are given, by flag.
std::map<std::string, std::vector<double>> figures_of(const NoiseSettings& noise) {
  std::map<std::string, std::vector<double>> figures{{"gain", noise.gain},
                                                     {"noise-sigma", noise.sigma},
                                                     {"offset", noise.offset},
                                                     {"read-noise", noise.read_noise}};
  std::erase_if(figures, [](const auto& figure) { return figure.second.empty(); });
  return figures;
}

/// A flag and its values, of which a toggle has none.
struct Setting {
  std::string flag;
  std::vector<std::string> values;
  /// The values are names, not numbers.
  bool is_text = false;
};

std::vector<Setting> settings_of(const Recipe& recipe) {
  std::vector<Setting> settings;
  const auto add_numbers = [&](const std::string& flag, const std::vector<double>& numbers) {
    settings.push_back({flag});
    for (const double number : numbers) settings.back().values.push_back(fmt::to_string(number));
  };
  if (recipe.auto_lambda) settings.push_back({"lambda", {"auto"}, true});
  for (const auto& [flag, values] : recipe.parameters) {
    if (recipe.auto_lambda && flag == "lambda") continue;
    if (const bool* on = std::get_if<bool>(&values.front())) {
      if (*on) settings.push_back({flag});
    } else {
      settings.push_back(
          {flag, texts_of(values, to_text), std::holds_alternative<std::string>(values.front())});
    }
  }
  if (!recipe.guide.empty()) settings.push_back({"guide", {as_path(recipe.guide)}, true});
  if (recipe.strength != 1) add_numbers("strength", {recipe.strength});
  if (recipe.epsilon != 0) add_numbers("epsilon", {recipe.epsilon});
  if (recipe.max_error != 0) add_numbers("max-error", {recipe.max_error});
  if (recipe.check_every != 0)
    add_numbers("check-every", {static_cast<double>(recipe.check_every)});
  if (recipe.slicewise) settings.push_back({"slicewise"});
  if (const auto& steps = recipe.spacing) add_numbers("spacing", {steps->begin(), steps->end()});

  const NoiseSettings& noise = recipe.noise;
  if (noise.model != NoiseModel::gaussian)
    settings.push_back({"noise", {std::string(name_of(noise.model))}, true});
  for (const auto& [flag, values] : figures_of(noise)) add_numbers(flag, values);
  if (noise.region) {
    const auto& [at, size] = *noise.region;
    settings.push_back({"noise-region"});
    for (const Index end : {at.x, at.x + size.x, at.y, at.y + size.y, at.z, at.z + size.z})
      settings.back().values.push_back(fmt::to_string(end));
  }
  if (noise.despeckle) settings.push_back({"despeckle"});
  return settings;
}

std::vector<std::string> flags_of(const Recipe& recipe) {
  std::vector<std::string> words{"--method", recipe.method};
  for (const auto& [flag, values, is_text] : settings_of(recipe)) {
    words.push_back("--" + flag);
    if (flag == "noise-region") {
      words.push_back(fmt::format("{}:{},{}:{},{}:{}", values[0], values[1], values[2], values[3],
                                  values[4], values[5]));
    } else if (!values.empty()) {
      words.push_back(fmt::to_string(fmt::join(values, ",")));
    }
  }
  return words;
}

std::string in_python(Setting setting) {
  // An array takes the file's place, so no text of the user's is left.
  if (setting.flag == "guide") return "guide";
  if (setting.values.empty()) return "True";
  for (std::string& value : setting.values) {
    if (setting.is_text) value = fmt::format("\"{}\"", value);
  }
  return setting.values.size() == 1 ? setting.values.front()
                                    : fmt::format("({})", fmt::join(setting.values, ", "));
}

std::string in_prose(const Value& value) {
  const double* number = std::get_if<double>(&value);
  return number != nullptr ? fmt::format("{:.4g}", *number) : to_text(value);
}

std::string how_it_stopped(const Report& report) {
  std::string count =
      fmt::format("{} iteration{}", report.iterations, report.iterations == 1 ? "" : "s");
  if (report.stop_reason == StopReason::epsilon) {
    return fmt::format("{}, until the relative change fell below {}", count, report.recipe.epsilon);
  }
  if (report.stop_reason == StopReason::max_error) {
    return fmt::format("{}, until the RMS distance to the minimiser was certified to be at most {}",
                       count, report.recipe.max_error);
  }
  return count;
}

}  // namespace

std::string shell_quote(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@";
  if (!word.empty() && word.find_first_not_of(kPlain) == word.npos) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + '\'';
}

std::string as_command(const Recipe& recipe, const std::string& input, const std::string& output,
                       const std::vector<std::string>& more_words) {
  std::string line = "quell denoise";
  for (const auto& words : {{as_path(input), as_path(output)}, flags_of(recipe), more_words}) {
    for (const std::string& word : words) line += ' ' + shell_quote(word);
  }
  return line;
}

std::string keyword_of(std::string_view flag) {
  std::string keyword(flag);
  std::ranges::replace(keyword, '-', '_');
  return keyword == "lambda" ? "lambda_" : keyword;
}

std::string as_python(const Recipe& recipe, const std::string& array,
                      const std::vector<std::string>& more_arguments) {
  std::vector<std::string> arguments{array, fmt::format("\"{}\"", recipe.method)};
  for (const Setting& setting : settings_of(recipe))
    arguments.push_back(keyword_of(setting.flag) + '=' + in_python(setting));
  arguments.insert(arguments.end(), more_arguments.begin(), more_arguments.end());
  return fmt::format("quell.denoise(\n    {},\n)", fmt::join(arguments, ",\n    "));
}

std::string methods_sentence(const Report& report) {
  const Recipe& recipe = report.recipe;
  const Method& method = method_named(recipe.method);
  std::vector<std::string> details;
  for (const Parameter& parameter : method.parameters) {
    const auto found = recipe.parameters.find(parameter.flag);
    if (found == recipe.parameters.end() || parameter.flag == "iterations") continue;
    const std::vector<Value>& values = found->second;
    if (values.front() == Value(false)) continue;
    const auto texts = texts_of(values, in_prose);
    details.push_back(fmt::format("{} = {}{}", parameter.flag, fmt::join(texts, " / "),
                                  texts.size() > 1 ? " by channel" : ""));
  }
  if (recipe.spacing) {
    details.push_back(fmt::format("voxel spacing {:.4g}", fmt::join(*recipe.spacing, " × ")));
  }
  if (recipe.slicewise) details.emplace_back("slice by slice");
  if (!report.risk_curves.empty()) {
    details.emplace_back("lambda chosen by Monte-Carlo SURE" +
                         (recipe.strength == 1 ? "" : fmt::format(" times {}", recipe.strength)));
  }
  if (recipe.noise.despeckle) details.emplace_back("after replacing isolated outliers");
  if (recipe.noise.model == NoiseModel::poisson) {
    details.emplace_back("through the generalised Anscombe transform");
  }
  if (recipe.noise.model == NoiseModel::rician)
    details.emplace_back("with the Rician bias removed");
  for (const auto& [flag, values] : figures_of(recipe.noise)) {
    details.push_back(fmt::format("{} = {:.4g}", flag, fmt::join(values, " / ")));
  }
  details.push_back(how_it_stopped(report));
  const std::string citation = method.citation.substr(0, method.citation.find_last_not_of('.') + 1);
  return fmt::format("Images were denoised in Quell {} with {} ({}; {}), following {}.",
                     QUELL_VERSION, method.name, method.id, fmt::join(details, ", "), citation);
}

std::string history_csv(std::span<const Checkpoint> history) {
  const auto cell = [](const std::optional<double>& value) {
    return value ? fmt::to_string(*value) : "";
  };
  std::string text = "iteration,seconds,change,energy,gap,error_bound\n";
  for (const Checkpoint& point : history) {
    text += fmt::format("{},{},{},{},{},{}\n", point.iteration, point.seconds, point.change,
                        cell(point.energy), cell(point.gap), cell(point.error_bound));
  }
  return text;
}

}  // namespace quell
