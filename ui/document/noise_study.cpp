#include "ui/document/noise_study.h"

#include "ui/document/interruptible.h"
#include "ui/document/view_state.h"

namespace quell::ui {

NoiseStudy::NoiseStudy(const Input& input, const NoiseSettings& settings,
                       const std::stop_token& stop)
    : asked(settings) {
  const Interruptible image(*input.image, stop);
  survey = asked.region ? quell::survey(image, asked.region) : input.survey;
  plan = plan_noise(image, asked, survey, colour_channels(image.info()));
  if (asked.model != NoiseModel::poisson) return;
  for (Index c = 0; c < std::ssize(plan.channels); ++c) {
    const auto own = [c](const std::vector<double>& values) { return values[c % values.size()]; };
    const NoiseSettings& used = plan.settings;
    fits.push_back(fit_poisson(image, c, survey[c].noise,
                               {own(used.gain), own(used.offset), own(used.read_noise)}));
  }
}

}  // namespace quell::ui
