#include "core/learned/fields.h"
#include "core/learned/schedule.h"
#include "core/methods/common.h"
#include "core/methods/correlation.h"
#include "core/methods/filter.h"
#include "core/noise/spot_map.h"

namespace quell {
namespace {

void complete(Settings& settings, const Conditions& conditions) {
  complete_noise(settings, conditions);
  stencil::default_to(settings, kSpareSpots, false);
  stencil::default_to(settings, "network", std::string(learned::kVersion));
}

FilterNeeds needs(const Problem& problem) {
  const learned::Network& network = learned::network_for(problem);
  const auto numbers = [&](const learned::TileLimits& limits, bool fuses) {
    return learned::Schedule(network, learned::volume_size(problem), limits, fuses)
        .scratch_numbers();
  };
  return {
      .reach = network.reach(0),
      .slice_reach = network.reach(2),
      .cpu_bytes = numbers(learned::kCpuLimits, false) * 4,
      .gpu_bytes =
          std::max(numbers(learned::kGpuLimits, false), numbers(learned::kGpuLimits, true)) * 2 +
          network.weight_bytes()};
}

}  // namespace

Method describe_learned() {
  Parameter lambda = stencil::lambda_parameter("σ, or the noise map's median", "");
  lambda.help = "The σ of the noise that it assumes. Larger is smoother; 0 returns the input.";
  return {
      .id = "learned",
      .name = "Learned denoiser",
      .summary =
          "A small neural network, trained on generated shapes alone. It usually leaves "
          "the least error, and keeps texture and faint spots best.",
      .citation =
          "Ronneberger, Fischer and Brox, U-Net: Convolutional networks for biomedical "
          "image segmentation, MICCAI, 2015.",
      .parameters =
          {lambda,
           correlation_parameter(0),
           correlation_parameter(1),
           correlation_parameter(2),
           {.flag = kSpareSpots,
            .label = "Spare faint spots",
            .help = "Assumes less noise around faint spots, so that they keep more of their light.",
            .kind = Parameter::Kind::toggle,
            .default_rule = "off"},
           {.flag = "network",
            .label = "Network",
            .help = "The version of the weights.",
            .kind = Parameter::Kind::choice,
            .choices = {std::string(learned::kVersion)},
            .default_rule = std::string(learned::kVersion)}},
      .complete = complete,
      // The GPU works in half precision, which moves a voxel by about a thousandth of σ.
      .tolerance = [](const Settings&) { return Tolerance{3e-4, Tolerance::Norm::rms}; },
      .filter = needs};
}

}  // namespace quell
