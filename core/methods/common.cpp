#include "core/methods/common.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace quell::stencil {
namespace {

constexpr double kMostIterations = 1e9;

}  // namespace

double number(const Settings& settings, const std::string& flag) {
  return std::get<double>(settings.at(flag));
}

const std::string& choice(const Settings& settings, const std::string& flag) {
  return std::get<std::string>(settings.at(flag));
}

float bounded(double value) { return static_cast<float>(std::clamp(value, 1e-15, 1e15)); }

float intensity(const Problem& problem, const std::string& flag) {
  const double value = number(problem.settings, flag);
  return value == 0 ? 0 : bounded(value / problem.scale);
}

float floor_of(const Problem& problem) {
  if (!std::get<bool>(problem.settings.at("nonneg"))) return std::numeric_limits<float>::lowest();
  return static_cast<float>(-problem.centres.front() / problem.scale);
}

double weight_sum(const std::array<double, 3>& weights) {
  return weights[0] * weights[0] + weights[1] * weights[1] + weights[2] * weights[2];
}

int norm_option(const Settings& settings) { return choice(settings, "norm") == "aniso" ? 1 : 0; }

double ByAxes::blended(const Conditions& conditions) const {
  return std::lerp(flat, solid, std::clamp(weight_sum(conditions.weights) - 2, 0.0, 1.0));
}

double nonzero_sigma(const Conditions& conditions) {
  return conditions.sigma > 0 ? conditions.sigma : 0.05 * conditions.range;
}

double unitless_strength(const Conditions& conditions) {
  return conditions.sigma > 0 ? conditions.strength : 0;
}

void default_to(Settings& settings, const std::string& flag, const Value& value) {
  settings.try_emplace(flag, value);
}

void complete_tv(Settings& settings, const Conditions& conditions, ByAxes iso, ByAxes aniso) {
  default_to(settings, "norm", "iso");
  const double multiple = (norm_option(settings) == 0 ? iso : aniso).blended(conditions);
  default_to(settings, "lambda", conditions.strength * multiple * conditions.sigma);
}

void complete_flow(Settings& settings, double default_tau) {
  default_to(settings, "tau", default_tau);
  const double steps = std::ceil(4 / number(settings, "tau") - 1e-9);
  default_to(settings, "iterations", std::min(steps, kMostIterations));
}

Parameter lambda_parameter(std::string default_rule, std::string ccpi, std::string unit) {
  return {.flag = "lambda",
          .label = "Lambda",
          .help = "The strength of the smoothing. Larger is smoother; 0 returns the input.",
          .unit = std::move(unit),
          .default_rule = std::move(default_rule),
          .ccpi = std::move(ccpi)};
}

Parameter iterations_parameter(std::string default_rule, double minimum) {
  return {.flag = "iterations",
          .label = "Iterations",
          .help = "The most iterations to run.",
          .kind = Parameter::Kind::integer,
          .minimum = minimum,
          .maximum = kMostIterations,
          .default_rule = std::move(default_rule),
          .ccpi = "iterationsNumb"};
}

Parameter positive_parameter(Parameter parameter) {
  parameter.minimum_excluded = true;
  return parameter;
}

Parameter norm_parameter() {
  return {.flag = "norm",
          .label = "Norm",
          .help = "iso treats all directions alike; aniso favours edges along the axes.",
          .kind = Parameter::Kind::choice,
          .choices = {"iso", "aniso"},
          .default_rule = "iso",
          .ccpi = "methodTV"};
}

Parameter nonneg_parameter() {
  return {.flag = "nonneg",
          .label = "Non-negative",
          .help = "Keeps the result at or above zero.",
          .kind = Parameter::Kind::toggle,
          .default_rule = "off",
          .ccpi = "nonneg"};
}

Parameter tau_parameter(std::string default_rule) {
  return positive_parameter(
      {.flag = "tau",
       .label = "Time step",
       .help = "The step of the flow. Half the step needs twice the iterations.",
       .maximum = 1,
       .default_rule = std::move(default_rule),
       .ccpi = "tau"});
}

Parameter scale_parameter() {
  return positive_parameter(
      {.flag = "scale",
       .label = "Intensity scale",
       .help = "The range that the method's small constants refer to. 1 gives CCPi's constants.",
       .unit = "intensity",
       .default_rule = "the span from the 0.1 to the 99.9 percentile"});
}

Tolerance smooth_tolerance(const Settings& /*settings*/) {
  return {1e-4, Tolerance::Norm::maximum};
}

}  // namespace quell::stencil
