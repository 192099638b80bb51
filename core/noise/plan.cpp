#include "core/noise/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/setting_error.h"
#include "core/noise/fit.h"

namespace quell {
namespace {

/// With more photons a pixel, no filter loses as much as 1% of them.
constexpr double kSparsePhotons = 2;

/// One channel's figures. Those that stay empty are not recorded.
struct Figures {
  std::optional<double> sigma;
  KnownPoisson poisson;
};

Figures figures_for(const NoiseSettings& given, Index channel, Index colours) {
  const auto pick = [&](const std::string& flag, const std::vector<double>& values) {
    if (values.size() > 1 && std::ssize(values) != colours) {
      throw SettingError(
          {Flag{flag}, fmt::format(" has {} values, but this image has {} channel{}.",
                                   values.size(), colours, colours == 1 ? "" : "s")});
    }
    return values.empty() ? std::nullopt : std::optional(values[values.size() == 1 ? 0 : channel]);
  };
  return {pick("noise-sigma", given.sigma),
          {pick("gain", given.gain), pick("offset", given.offset),
           pick("read-noise", given.read_noise)}};
}

void settle_poisson(Figures& figures, const NoiseBasis& basis, ChannelTreatment& treatment) {
  ChannelNoise& noise = treatment.noise;
  auto& [gain, offset, read_noise] = figures.poisson;
  if (!(figures.sigma && gain && offset && read_noise)) {
    const PoissonFit fit = fit_poisson(noise, basis, figures.poisson);
    figures = {figures.sigma.value_or(fit.law.gain > 0 ? fit.typical_sigma : noise.sigma),
               {fit.law.gain, fit.law.offset, fit.law.read_noise}};
  }
  noise.sigma = *figures.sigma;
  noise.make_even();
  if (*gain > 0 && noise.sigma > 0) noise.photons = {*gain, *offset, *read_noise};
}

void settle_rician(Figures& figures, const NoiseBasis& basis, ChannelTreatment& treatment) {
  ChannelNoise& noise = treatment.noise;
  if (!figures.sigma) figures.sigma = fit_rician(noise, basis);
  noise.sigma = *figures.sigma;
  noise.make_even();
  if (noise.sigma > 0) treatment.stabiliser = Stabiliser::rician(noise.sigma);
}

/// The σ that stands for a whole map: its median, unless most of it is masked.
double typical_level(const ChannelSurvey& map, NoiseModel model) {
  if (model == NoiseModel::poisson || model == NoiseModel::rician) {
    throw SettingError({Flag{"noise-map"}, " and ", Flag{"noise", name_of(model)},
                        " both say how the noise varies; give one of them."});
  }
  if (map.median < 0 || map.negative_share > 0)
    throw SettingError({Flag{"noise-map"}, " holds negative values, so it is no map of σ."});
  return map.median > 0         ? map.median
         : map.noise.centre > 0 ? map.noise.centre
         : map.range > 0        ? map.range
                                : 1;
}

/// What an earlier run measured on the very same sample.
void take_measured(const NoiseSettings& given, Survey& survey) {
  for (std::size_t c = 0; c < std::min(given.measured.size(), survey.size()); ++c) {
    if (given.measured[c].fingerprint != survey[c].noise.fingerprint) continue;
    survey[c].noise = given.measured[c];
    survey[c].sigma = given.measured[c].sigma;
  }
}

ChannelTreatment treatment_for(const NoisePlan& plan, Index c, Figures& figures,
                               std::vector<std::string>& messages, const std::string& where) {
  const ChannelSurvey& channel = plan.survey[c];
  const NoiseModel model = *plan.settings.model;
  ChannelTreatment treatment{channel.noise};
  ChannelNoise& noise = treatment.noise;
  noise.scale_to(channel.sigma);
  if (const Survey& map = plan.images.map_survey; plan.images.map != nullptr) {
    noise.sigma = typical_level(map[map.size() == 1 ? 0 : c], model);
    noise.make_even();
  } else if (model == NoiseModel::poisson) {
    settle_poisson(figures, channel.basis, treatment);
    if (figures.poisson.gain == 0 && figures.sigma > 0) {
      messages.push_back(fmt::format(
          "The noise{} does not grow with the brightness, so it was treated as Gaussian.", where));
    }
  } else if (model == NoiseModel::rician) {
    if (channel.median < 0) {
      throw SettingError({Flag{"noise", "rician"}, " is for magnitudes, but most values", where,
                          " are negative."});
    }
    settle_rician(figures, channel.basis, treatment);
  } else {
    if (model == NoiseModel::gaussian) noise.make_even();
    if (figures.sigma) noise.scale_to(*figures.sigma);
  }
  // It was measured against a σ that the user has overruled.
  if (!plan.settings.sigma.empty() || plan.images.map != nullptr) noise.flatness = 1;
  if (noise.follows_brightness()) treatment.stabiliser = Stabiliser::of(noise);
  if (plan.settings.despeckle) treatment.despeckle_sigma = noise.sigma;
  return treatment;
}

void record(const std::vector<Figures>& channels, NoiseSettings& settings) {
  const auto record_one = [&](std::vector<double>& list, auto figure) {
    list.clear();
    for (const Figures& channel : channels) {
      if (const std::optional<double> value = figure(channel)) list.push_back(*value);
    }
    if (!list.empty() && std::ranges::count(list, list.front()) == std::ssize(list)) list.resize(1);
  };
  record_one(settings.sigma, [](const Figures& one) { return one.sigma; });
  record_one(settings.gain, [](const Figures& one) { return one.poisson.gain; });
  record_one(settings.offset, [](const Figures& one) { return one.poisson.offset; });
  record_one(settings.read_noise, [](const Figures& one) { return one.poisson.read_noise; });
}

}  // namespace

bool NoisePlan::keeps_photons(Index first, Index count) const {
  for (Index c = first; c < std::min<Index>(first + count, std::ssize(channels)); ++c) {
    const ChannelTreatment& channel = channels[c];
    if (!channel.is_solved || !channel.stabiliser.counts_photons()) continue;
    const bool is_sparse =
        channel.stabiliser.transform().photon_variance(channel.noise.centre) < kSparsePhotons;
    // A filter hardly blurs an edge, and so loses none there.
    if (!for_filter || (dims_sparse_counts && is_sparse)) return true;
  }
  return false;
}

bool NoisePlan::has_gaps(Index channel) const {
  return images.mask != nullptr || images.map != nullptr || !channels[channel].backgrounds.empty();
}

bool NoisePlan::varies_by_place(Index channel) const {
  return images.map != nullptr || channels[channel].noise.follows_place();
}

bool NoisePlan::gives_map() const {
  for (Index c = 0; for_filter && c < std::ssize(channels); ++c) {
    if (has_gaps(c) || varies_by_place(c)) return true;
  }
  return false;
}

bool NoisePlan::changes_nothing() const {
  for (Index c = 0; c < std::ssize(channels); ++c) {
    if (!channels[c].stabiliser.changes_nothing() || channels[c].despeckle_sigma || has_gaps(c) ||
        (varies_by_place(c) && !for_filter))
      return false;
  }
  return true;
}

NoisePlan plan_noise(const ImageInfo& input, const NoiseSettings& given, Survey survey,
                     Index colours, NoiseImages images, bool for_filter) {
  take_measured(given, survey);
  NoisePlan plan{.settings = given,
                 .survey = std::move(survey),
                 .images = std::move(images),
                 .for_filter = for_filter};
  plan.settings.measured.clear();
  std::vector<Figures> all;
  for (Index c = 0; c < colours; ++c) {
    ChannelSurvey& channel = plan.survey[c];
    if (*given.auto_mask || given.model == NoiseModel::automatic)
      plan.settings.measured.push_back(channel.noise);
    ChannelTreatment& treatment = plan.channels.emplace_back(
        treatment_for(plan, c, all.emplace_back(figures_for(given, c, colours)), plan.messages,
                      colours > 1 ? fmt::format(" of channel {}", c + 1) : ""));
    if (!*given.auto_mask) treatment.noise.backgrounds.clear();
    treatment.backgrounds = treatment.noise.backgrounds;
    for (const auto& [lowest, highest] : input.fill_ranges) {
      if (*given.auto_mask) treatment.backgrounds.push_back({lowest, highest});
    }
    // The solver works around this value, and a background may lie anywhere.
    if (!treatment.backgrounds.empty() && channel.noise.sigma > 0)
      channel.median = channel.noise.centre;
    channel.median = treatment.stabiliser.forward(channel.median);
    channel.noise = treatment.noise;
    channel.noise.make_even();
    channel.sigma = channel.noise.sigma;
  }
  record(all, plan.settings);
  return plan;
}

}  // namespace quell
