#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/parameter.h"

namespace quell {

/// What the defaults of a method's parameters are drawn from.
struct Conditions {
  double sigma = 0;
  /// The span of the intensities, without outliers.
  double range = 1;
  double guide_sigma = 0, guide_range = 0;
  /// Of the axes that are smoothed, fastest first, then zeros.
  std::array<double, 3> weights{};
  /// Multiplies the smoothing weights that were left to their defaults.
  double strength = 1;
  /// How many are solved together.
  int channels = 1;
};

/// How far the CPU's and the GPU's results may differ, as a share of the input's range.
struct Tolerance {
  enum class Norm { maximum, rms };

  double share = 0;
  Norm norm = Norm::maximum;
};

/// One line of the method table.
struct Method {
  std::string id;
  std::string name;
  /// One or two sentences on what it is good for.
  std::string summary;
  std::string citation;
  /// The same function's name in the CCPi toolkit.
  std::string ccpi;
  /// Every method has "lambda" and "iterations".
  std::vector<Parameter> parameters;
  bool needs_guide = false;
  /// Solves all channels together, and volumes slice by slice.
  bool couples_channels = false;
  bool has_energy = false;
  /// Has a duality gap, and so a certified distance to the minimiser.
  bool has_gap = false;

  /// Adds the default of each parameter that `settings` lacks.
  void (*complete)(Settings& settings, const Conditions& conditions) = nullptr;
  Tolerance (*tolerance)(const Settings& settings) = nullptr;
  /// The largest stable tau, for the methods that have one.
  double (*stability_limit)(const Settings& settings, const Conditions& conditions) = nullptr;

  /// Null where the method has no such parameter.
  const Parameter* find(std::string_view flag) const;
};

const std::vector<Method>& methods();
/// Throws UsageError, listing the methods, for an unknown id.
const Method& method_named(std::string_view id);

}  // namespace quell
