#include "core/noise/measure.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "core/base/selection.h"
#include "core/noise/background.h"
#include "core/noise/brightness.h"
#include "core/noise/calibration.h"
#include "core/noise/fit.h"
#include "core/noise/interpolation.h"
#include "core/noise/magnitudes.h"
#include "core/noise/variation.h"

namespace quell {
namespace {

using Patches = std::vector<const NoisePatch*>;

/// With fewer patches, the noise is taken to be white and even.
constexpr std::size_t kFewestForModel = 32, kFewestInRegion = 8;
constexpr std::size_t kPatchesShown = 64;
/// No brightness is given less than this share of the usual σ.
constexpr double kQuietest = 0.05;
/// Noise that varies by a smaller factor is taken to be even.
constexpr double kLeastVariation = 1.25;
constexpr Rings kLevel{1, 1, 1, 1, 1, 1, 1};
constexpr Rings kCoarse{1, 1, 1, 1, 0, 0, 0}, kFine{0, 0, 0, 0, 1, 1, 1};

template <class Figure>
std::vector<double> figures_of(const Patches& patches, Figure figure) {
  std::vector<double> values(patches.size());
  std::ranges::transform(patches, values.begin(),
                         [&](const NoisePatch* patch) { return figure(*patch); });
  return values;
}

/// The fine detail of the patches with the least coarse detail. Leaves those in `patches`.
double variance_of_few(const PatchSample& sample, Patches& patches) {
  const auto power = [&](const NoisePatch& patch, const Rings& rings) {
    return energy_in(patch.energies[kPlain], rings) /
           std::max(energy_in(sample.band_sizes, rings), 1.0);
  };
  const Patches all = patches;
  const std::vector<double> coarse =
      figures_of(all, [&](const NoisePatch& patch) { return power(patch, kCoarse); });
  double limit = quantile(coarse, all.size() > 48 ? 24.0 / static_cast<double>(all.size()) : 0.5);
  double variance = 0;
  for (int round = 0; round < 2; ++round) {
    patches.clear();
    variance = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      // The margin keeps ties together, however their sums were rounded.
      if (coarse[i] <= limit * (1 + 1e-9)) variance += power(*patches.emplace_back(all[i]), kFine);
    }
    variance /= static_cast<double>(patches.size());
    // Every patch that is no rougher than that noise alone can join in.
    limit = std::max(limit, variance);
  }
  return variance;
}

/// The one in which the least of the picture is left.
Layer quietest_layer(const PatchSample& sample, const Patches& patches) {
  constexpr Rings kMiddle{0, 1, 1, 1, 0, 0, 0};
  const auto kept = [&](Layer layer) {
    if (sample.spans[layer] == 0) return 2.0;
    const double share = quantile(
        figures_of(patches,
                   [&](const NoisePatch& patch) {
                     return energy_in(patch.energies[layer], kMiddle) /
                            (energy_in(patch.energies[kPlain], kMiddle) + 1e-12 * patch.unit);
                   }),
        0.5);
    // Planes that are copies of each other say nothing of the noise.
    return share > 1e-9 ? share : 2;
  };
  const double slices = kept(kAcrossSlices);
  if (kept(kAcrossFrames) < 0.85 * std::min(slices, 1.0)) return kAcrossFrames;
  return slices < 1.05 ? kAcrossSlices : kPlain;
}

/// A rough level for each patch: that of the quieter ones of about its brightness.
std::vector<double> first_variances(const Patches& patches, Layer layer) {
  constexpr Rings kUpper{0, 0, 0, 1, 1, 1, 1};
  const std::vector<double> means = figures_of(patches, std::mem_fn(&NoisePatch::mean));
  const std::vector<double> powers = figures_of(patches, [&](const NoisePatch& patch) {
    return energy_in(patch.energies[layer], kUpper) / energy_in(kBandSizes, kUpper) +
           1e-12 * patch.unit;
  });
  constexpr int kParts = 8;
  std::vector<double> limits;
  for (int part = 1; part < kParts; ++part) limits.push_back(quantile(means, 1.0 * part / kParts));
  const auto part_of = [&](double mean) {
    return std::ranges::count_if(limits, [&](double limit) { return limit < mean; });
  };
  std::array<std::vector<double>, kParts> parts;
  for (std::size_t i = 0; i < patches.size(); ++i) parts[part_of(means[i])].push_back(powers[i]);
  std::array<double, kParts> levels{};
  // Some brightnesses occur only on edges, whose levels are far more uneven than noise's.
  double loudest_even = 0;
  for (int i = 0; i < kParts; ++i) {
    if (parts[i].empty()) continue;
    levels[i] = quantile(parts[i], 0.25);
    if (quantile(parts[i], 0.45) < 2.5 * quantile(parts[i], 0.1))
      loudest_even = std::max(loudest_even, levels[i]);
  }
  for (double& level : levels) level = loudest_even > 0 ? std::min(level, loudest_even) : level;
  std::vector<double> variances(patches.size());
  std::ranges::transform(means, variances.begin(),
                         [&](double mean) { return levels[part_of(mean)]; });
  return variances;
}

void take_variation(const Variation& variation, double gain, NoiseFinding& finding) {
  auto& [noise, basis] = finding;
  const std::vector<double>& variances = variation.variances;
  const auto sigma = [&](double variance) { return to_18_bits(std::sqrt(gain * variance)); };
  noise.sigma = sigma(std::reduce(variances.begin(), variances.end()) /
                      static_cast<double>(variances.size()));
  noise.least_sigma = sigma(quantile(variances, 0.05));
  noise.most_sigma = std::max(sigma(quantile(variances, 0.95)), noise.sigma);
  noise.by_place = variation.by_place;
  noise.by_frame = variation.by_frame;
  basis.points = variation.points;
  for (MeanVariance& point : basis.points) {
    point.variance *= gain;
    point.error *= gain;
  }
  if (variation.line) {
    const PhotonLaw law = fit_poisson(noise, basis).law;
    noise.photons = {to_18_bits(law.gain), law.offset, to_18_bits(law.read_noise)};
  }
  if (variation.by_brightness.at.size() > 1) {
    noise.by_brightness = variation.by_brightness;
    for (double& value : noise.by_brightness.values)
      value = std::max(sigma(value), kQuietest * noise.sigma);
  }
  if (noise.follows_brightness()) return;
  // The factors are relative to the fit's constant, and the model's to `sigma`.
  const double relative = sigma(variation.constant) / noise.sigma;
  for (double& value : noise.by_place.empty() ? noise.by_frame.values : noise.by_place.values)
    value = std::max(std::rint(value * relative * 200), 1.0) / 200;
}

bool has_hot_pixels(const Readings& readings, const std::vector<double>& variances, double gain) {
  int count = 0;
  for (std::size_t i = 0; i < variances.size(); ++i) {
    const NoisePatch& patch = *readings.patches[i];
    count += static_cast<int>(patch.peak > 8 * std::sqrt(variances[i]) + 4 * gain &&
                              patch.peak > 0.7 * (patch.highest - patch.lowest));
  }
  return count >= 2;
}

double flatness_of(const Patches& patches, const std::vector<double>& variances,
                   const Square& spectrum) {
  // The mean squared slope of each ring's waves.
  constexpr Rings kSlopes{0.2, 0.7, 1.4, 2.4, 3.7, 5.1, 6.7};
  Rings noise = ring_means(spectrum);
  double variance = 0;
  for (const auto& row : spectrum) variance += std::reduce(row.begin(), row.end()) / 64;
  for (int ring = 0; ring < kRings; ++ring) noise[ring] *= kSlopes[ring] / variance;
  double sum = 0;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    const double expected = variances[i] * energy_in(kBandSizes, noise);
    sum +=
        std::sqrt(expected / std::max(energy_in(patches[i]->energies[kPlain], kSlopes), expected));
  }
  return std::rint(sum / static_cast<double>(patches.size()) * 256) / 256;
}

/// Air and tissue in CT may lie on a line too, but one of far more photons.
bool counts_photons(const Variation& variation) {
  const auto& line = variation.line;
  return line && line->at(variation.points.back().mean) < 1000 * line->slope * line->slope;
}

enum class Known { nothing, only_noise, white, interpolated };

/// False where the model claims noise in many patches that have next to none.
bool fit_model(const PatchSample& sample, const Patches& patches, const Shape& sizes, Layer layer,
               Known known, NoiseFinding& finding) {
  const bool only_noise = known == Known::only_noise;
  LevelledPatches levelled{patches, first_variances(patches, layer), sample.overlap};
  Rings expected = ring_means(ranked_spectrum(levelled, layer, kLevel, 0, 0.5));
  expected[0] = expected[1] = std::min(expected[1], expected[2]);

  // The spectrum and the levels each need the other.
  Square spectrum;
  Readings readings;
  Variation variation;
  Measured measured{};
  for (int round = 0; round < 2; ++round) {
    spectrum = noise_spectrum(levelled, layer, expected, only_noise);
    if (known == Known::white) {
      const double finest = ring_means(spectrum).back();
      for (auto& row : spectrum) row.fill(finest);
    }
    const bool was_white = expected[0] == expected[kRings - 1];
    expected = ring_means(spectrum);
    const bool is_white = spectrum[0][1] == spectrum[kPatchSide - 1][kPatchSide - 1];
    if (is_white) expected.fill(spectrum[0][1]);
    if (round > 0 && is_white && was_white) break;
    readings = take_readings(levelled, layer, spectrum, known == Known::white);
    measured = only_noise                              ? Measured::only_noise
               : !is_blurred(expected)                 ? Measured::white_noise
               : layer == kPlain || sample.overlap > 1 ? Measured::correlated_noise
                                                       : Measured::correlated_differences;
    variation = fit_variation(readings, sizes, measured);
    levelled.variances = variation.variances;
    // Photons arrive white. Another round would take the texture of bright objects for a blur.
    if (is_white && counts_photons(variation)) break;
  }

  std::size_t silent = 0;
  for (std::size_t i = 0; i < patches.size(); ++i)
    silent += static_cast<std::size_t>(8 * readings.variances[i] < variation.variances[i]);
  if (6 * silent > patches.size() && !variation.line) return false;

  finding.basis.spectrum = expected;
  ChannelNoise& noise = finding.noise;
  const Orientation& axes = sample.orientation;
  noise.autocorrelation[axes.across] = autocorrelation_in_plane(spectrum, true);
  noise.autocorrelation[axes.down] = autocorrelation_in_plane(spectrum, false);
  PlaneCorrelation slices, frames;
  if (known == Known::interpolated)
    slices.autocorrelation = lags_that_keep(kept_across_all_slices(levelled), 3);
  else if (sample.spans[kAcrossSlices] > 0 && layer != kAcrossFrames)
    slices = correlation_across(levelled, kAcrossSlices, expected, sample.spans[kAcrossSlices]);
  noise.autocorrelation[axes.normal] = slices.autocorrelation;
  if (has_averaged_frames(patches))
    frames = correlation_across(levelled, kAcrossFrames, expected, sample.spans[kAcrossFrames]);
  noise.frame_autocorrelation = frames.autocorrelation;
  double gain = layer == kPlain ? 1 : 1 / (layer == kAcrossSlices ? slices : frames).kept;
  if (measured == Measured::correlated_noise) gain *= share_of_noise(levelled, layer, expected);
  take_variation(variation, gain, finding);
  if (noise.most_sigma < kLeastVariation * noise.least_sigma && noise.photons.gain == 0)
    noise.make_even();
  for (double& variance : variation.variances) variance *= gain;
  if (!only_noise) noise.flatness = flatness_of(patches, variation.variances, spectrum);
  noise.has_hot_pixels = has_hot_pixels(readings, variation.variances, noise.photons.gain);

  Patches flat;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    if (readings.weights[i] >= 0.9) flat.push_back(patches[i]);
  }
  const std::size_t shown = std::min(flat.size(), kPatchesShown);
  for (std::size_t i = 0; i < shown; ++i)
    finding.basis.area.push_back(flat[i * flat.size() / shown]->region);
  return true;
}

/// Whether the darkest patches are white, and the brightest hold far more fine detail than they.
bool has_objects_on_dark(const Patches& patches) {
  const std::vector<double> means = figures_of(patches, std::mem_fn(&NoisePatch::mean));
  const auto power = [&](const Rings& rings, double from, double to) {
    const double low = quantile(means, from), high = quantile(means, to);
    std::vector<double> powers;
    for (const NoisePatch* patch : patches) {
      if (patch->mean >= low && patch->mean <= high)
        powers.push_back(energy_in(patch->energies[kPlain], rings) / energy_in(kBandSizes, rings));
    }
    return quantile(powers, 0.5);
  };
  constexpr Rings kMiddle{0, 0, 1, 1}, kFinest{0, 0, 0, 0, 0, 1, 1};
  const double dark = power(kFinest, 0, 0.1);
  return power(kMiddle, 0, 0.1) < 1.5 * dark && power(kFinest, 0.99, 1) > 3 * dark;
}

bool fit_best_layer(const PatchSample& sample, const Patches& patches, const Shape& sizes,
                    bool only_noise, NoiseFinding& finding) {
  if (only_noise) return fit_model(sample, patches, sizes, kPlain, Known::only_noise, finding);
  const Layer layer = quietest_layer(sample, patches);
  if (layer != kAcrossFrames && sample.spans[kAcrossSlices] == 3 &&
      has_interpolated_slices(patches, sample.orientation.normal))
    return fit_model(sample, patches, sizes, kPlain, Known::interpolated, finding);
  NoiseFinding other = finding;
  if (!fit_model(sample, patches, sizes, layer, Known::nothing, finding)) return false;
  const ChannelNoise& noise = finding.noise;
  if (!noise.by_frame.empty() && layer == (sizes.t > 1 ? kAcrossFrames : kAcrossSlices)) {
    // A difference mixes the noise of the very planes that differ.
    if (fit_model(sample, patches, sizes, kPlain, Known::nothing, other) &&
        !other.noise.by_frame.empty() && other.noise.sigma < 1.25 * noise.sigma)
      finding = other;
  } else if (layer == kPlain && !noise.follows_brightness() && has_objects_on_dark(patches)) {
    // No patch on them is flat, but the optics leave their finest detail to the photons.
    if (fit_model(sample, patches, sizes, kPlain, Known::white, other) &&
        (other.noise.photons.gain > 0 || noise.correlation() > 0))
      finding = other;
  }
  return true;
}

/// Under about a photon a pixel, the robust fit takes many of them for outliers, and explains what
/// it misses by place or frame. True if the noise is of that kind.
bool allow_for_sparse_photons(const Levels& levels, const std::vector<double>& means,
                              NoiseFinding& finding) {
  auto& [noise, basis] = finding;
  if (levels.size() < 2 || noise.correlation() != 0) return false;
  const std::vector<MeanVariance> points = moments_of(levels);
  const VarianceLine line = fit_line(points);
  const MeanVariance& darkest = points.front();
  // Pulses skew the noise by about their height, and hot pixels or specks of the picture by far
  // more.
  const auto has_pulses = [&](const MeanVariance& point) {
    const double height = point.third_moment / point.variance;
    return height > 0.1 * line.slope && height < 3 * line.slope;
  };
  if (line.slope < 5 * line.slope_error || darkest.variance > line.slope * line.slope ||
      !std::ranges::all_of(points, has_pulses))
    return false;
  if (noise.photons.gain > 0 && !noise.follows_place()) return true;
  // Even a robust fit sees most of the photons' variance, and none of that of stars or beads.
  if (line.at(basis.mean) > 4 * noise.sigma * noise.sigma) return false;
  Variation variation{.points = points, .line = line};
  for (const double mean : means)
    variation.variances.push_back(std::max(line.at(mean), darkest.variance / 2));
  noise.make_even();
  noise.has_hot_pixels = false;
  take_variation(variation, 1, finding);
  return true;
}

/// Whether a good many patches begin at the lowest value, and so hold it often.
std::optional<double> dark_level_of(const PatchSample& sample, const Patches& patches) {
  const double lowest = std::ranges::min(figures_of(patches, std::mem_fn(&NoisePatch::lowest)));
  const auto holding = std::ranges::count(patches, lowest, &NoisePatch::lowest);
  if (10 * holding > std::ssize(patches) || sample.constants.contains(lowest)) return lowest;
  return std::nullopt;
}

double least_step_of(const Patches& patches) {
  std::vector<double> values = figures_of(patches, std::mem_fn(&NoisePatch::highest));
  std::ranges::sort(values);
  double least = values.back() - values.front();
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] > values[i - 1]) least = std::min(least, values[i] - values[i - 1]);
  }
  return least;
}

}  // namespace

NoiseFinding measure_noise(const Source& source, Index channel, const NoiseSearch& search) {
  const Shape& sizes = source.info().sizes;
  const PatchSample sample =
      sample_patches(source, search.region.value_or(whole(sizes)), channel, search.patches);
  auto [backgrounds, patches] = sort_out_background(sample);
  if (search.region) {
    backgrounds = sort_out_background(sample_patches(source, whole(sizes), channel, search.patches))
                      .backgrounds;
  }
  NoiseFinding finding;
  if (patches.empty()) return finding;
  auto& [noise, basis] = finding;
  noise.backgrounds = backgrounds;
  const std::vector<double> means = figures_of(patches, std::mem_fn(&NoisePatch::mean));
  noise.centre = quantile(means, 0.5);
  basis.mean = std::reduce(means.begin(), means.end()) / static_cast<double>(means.size());
  basis.dark_level = dark_level_of(sample, patches);
  if (basis.dark_level) basis.least_step = least_step_of(patches);

  const double apart = static_cast<double>(patches.size()) / sample.overlap;
  if (sample.has_whole_patches() &&
      apart >= static_cast<double>(search.region ? kFewestInRegion : kFewestForModel) &&
      fit_best_layer(sample, patches, sizes, search.region.has_value(), finding)) {
    const Levels levels = noise.follows_brightness() || noise.follows_place()
                              ? levels_of(patches, basis.spectrum)
                              : Levels{};
    if (!allow_for_sparse_photons(levels, means, finding)) allow_for_magnitudes(patches, finding);
    if (noise.follows_brightness() && !noise.is_magnitude)
      noise.inverse_correction = inverse_correction(noise, levels, basis.dark_level);
  } else {
    noise.sigma = to_18_bits(std::sqrt(variance_of_few(sample, patches)));
    noise.make_even();
    patches.resize(std::min(patches.size(), kPatchesShown));
    for (const NoisePatch* patch : patches) basis.area.push_back(patch->region);
  }
  // The transform's own rounding is no noise.
  if (!(noise.sigma > 1e-14 * std::fabs(noise.centre)) || noise.sigma < 1e-140) return {};
  return finding;
}

}  // namespace quell
