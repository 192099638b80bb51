#include "core/noise_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/sample_cast.h"

namespace quell {

const std::vector<std::string>& noise_model_names() {
  static const std::vector<std::string> names{"gaussian", "poisson", "rician"};
  return names;
}

const std::string& name_of(NoiseModel model) {
  return noise_model_names().at(static_cast<std::size_t>(model));
}

NoiseModel noise_model_named(std::string_view name) {
  const auto& names = noise_model_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw UsageError(
        fmt::format("'{}' is not a noise model; choose from {}.", name, fmt::join(names, ", ")));
  }
  return static_cast<NoiseModel>(found - names.begin());
}

void check(const NoiseSettings& settings) {
  const auto check_list = [&](std::string_view flag, const std::vector<double>& values) {
    if (!values.empty() && flag != "noise-sigma" && settings.model != NoiseModel::poisson) {
      throw UsageError(fmt::format("--{} needs --noise poisson.", flag));
    }
    const bool any_sign = flag == "offset";
    for (const double value : values) {
      if (is_usable(value) && (any_sign || value >= 0)) continue;
      throw UsageError(
          fmt::format("--{} takes a number{}, not {}.", flag, any_sign ? "" : " from 0 up", value));
    }
  };
  check_list("noise-sigma", settings.sigma);
  check_list("gain", settings.gain);
  check_list("offset", settings.offset);
  check_list("read-noise", settings.read_noise);
}

}  // namespace quell
