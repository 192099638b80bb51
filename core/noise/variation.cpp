#include "core/noise/variation.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "core/noise/field.h"

namespace quell {
namespace {

using Values = std::vector<double>;

/// In σ of the tissue.
constexpr double kAirToTissue = 20;

/// Through the points that are well measured. Edges can mimic blurred noise, but not its evenness,
/// so a scattered point may not lie above all the even ones.
Knots knots_through(const std::vector<MeanVariance>& points, bool is_blurred) {
  const auto is_measured = [](const MeanVariance& point) {
    return point.error < point.variance / 4;
  };
  double ceiling = 0;
  for (const MeanVariance& point : points) {
    if (is_blurred && is_measured(point) && point.scatter < 4 && point.samples > 1000)
      ceiling = std::max(ceiling, point.variance);
  }
  Knots knots;
  for (const MeanVariance& point : points) {
    if (!is_measured(point) || (ceiling > 0 && point.variance > 1.5 * ceiling)) continue;
    knots.at.push_back(point.mean);
    knots.values.push_back(point.variance);
  }
  return knots;
}

Values times(Values a, const Values& b) {
  std::ranges::transform(a, b, a.begin(), std::multiplies());
  return a;
}

/// A few brightnesses may occur only on edges, and lie far above the line.
bool is_straight(const std::vector<MeanVariance>& points) {
  const VarianceLine line = fit_line(points);
  double misses = 0;
  for (const MeanVariance& point : points) {
    // A patch with a bright corner has a higher mean than its quiet parts.
    const double blur = 0.5 * line.slope * std::sqrt(point.variance);
    const double miss = (point.variance - line.at(point.mean)) /
                        std::hypot(point.error, 0.08 * point.variance, blur);
    misses += std::pow(std::min(miss, 2.5), 2);
  }
  return points.size() > 2 && line.slope > 3 * line.slope_error &&
         misses < 2 * static_cast<double>(points.size());
}

enum class Law { constant, line, knots };

struct Candidate {
  Law law = Law::constant;
  bool has_field = false;
  Variation variation;
  /// In each patch: the variance by its brightness, and the factor for its place.
  Values by_law, by_field;
  /// Its misfit, and a price for its freedom.
  double score = 0;
};

class VariationFit {
 public:
  VariationFit(Readings& readings, const Shape& sizes, Measured measured)
      : readings_(readings),
        measured_(measured),
        overlap_(readings.overlap),
        bins_(readings),
        field_(readings, sizes),
        frames_(readings, sizes),
        ones_(readings.size(), 1),
        by_frame_(sizes.t > 1 ? frames_.by_medians() : ones_) {}

  /// Finds the patches that are free of texture, under the freest model. It starts from each
  /// patch's own level, since a model that starts too low takes all the noise for texture.
  void weigh_freely() {
    Values own(readings_.size());
    std::ranges::transform(readings_.clean[0], readings_.clean[1], own.begin(), std::plus());
    least_ = std::max(1e-30 * std::reduce(own.begin(), own.end()) / static_cast<double>(own.size()),
                      1e-300);
    for (double& level : own) level = std::max(0.65 * level, least_);
    readings_.weigh(own);
    Candidate free{Law::knots, true, {}, ones_, ones_};
    for (int round = 0; round < 3; ++round) {
      refit(free);
      by_frame_ = frames_.fit(times(free.by_law, free.by_field));
      weigh_by(free);
    }
    has_frames_ = measured_ != Measured::only_noise &&
                  frames_.is_telling(1 / (overlap_ * misfit_of(free).first)) &&
                  !is_texture(free, by_frame_);
    if (!has_frames_) by_frame_ = ones_;
  }

  Candidate fitted(Law law, bool has_field) {
    Candidate candidate{law, has_field, {}, ones_, ones_};
    for (int round = 0; round < (has_field && law != Law::constant ? 3 : 1); ++round)
      refit(candidate);
    const auto [misfit, total] = misfit_of(candidate);
    const double freedom = (law == Law::knots  ? 2
                            : law == Law::line ? 0.5
                                               : 0) +
                           (has_field ? 2.5 : 0);
    const auto& line = candidate.variation.line;
    const bool fails = line && !(line->slope > 4 * line->slope_error && line->slope_error > 0);
    candidate.score = fails ? INFINITY : misfit * (1 + freedom * (0.12 + 8 * overlap_ / total));
    return candidate;
  }

  /// Noise rises alike in every ring. Texture rises most where it is strong beside the noise.
  bool is_texture(const Candidate& candidate, const Values& part) const {
    if (measured_ == Measured::correlated_differences) return false;
    const Values expected = variances_of(candidate);
    Values logs(part.size());
    double mean = 0, total = 0;
    for (std::size_t i = 0; i < part.size(); ++i) {
      logs[i] = std::log(part[i]);
      mean += readings_.weights[i] * logs[i];
      total += readings_.weights[i];
    }
    // Below and above the mean.
    std::array<Rings, 2> rings{};
    std::array<double, 2> weights{}, levels{}, brightness{}, variances{}, misfits{};
    for (std::size_t i = 0; i < part.size(); ++i) {
      const double level = logs[i] - mean / total, weight = readings_.weights[i] * std::fabs(level);
      const int side = level > 0 ? 1 : 0;
      weights[side] += weight;
      brightness[side] += weight * readings_.means[i];
      variances[side] += weight * expected[i];
      const double ratio = std::clamp(readings_.variances[i] / expected[i], 1e-3, 6.0);
      misfits[side] += weight * (ratio - 1 - std::log(ratio));
      levels[side] += weight * level;
      for (int ring = 2; ring < kRings; ++ring)
        rings[side][ring] += weight * std::min(readings_.by_ring[i][ring] / expected[i], 12.0);
    }
    if (weights[0] == 0 || weights[1] == 0) return true;
    const double rise = std::exp(levels[1] / weights[1] - levels[0] / weights[0]);
    Rings rises{};
    for (int ring = 2; ring < kRings; ++ring) rises[ring] = rings[1][ring] / rings[0][ring];
    // Noise is as even where it is loud as where it is quiet.
    const double unevenness = misfits[1] / weights[1] / (misfits[0] / weights[0]);
    const bool is_law = &part == &candidate.by_law;
    const bool is_line = is_law && is_straight(candidate.variation.points);
    if (is_law && measured_ == Measured::correlated_noise) {
      // Texture can have blurred noise's very spectrum, so it takes a step as from air to tissue in
      // CT, or the law of photons. knots_through() has kept edges out of it.
      const double step = brightness[1] / weights[1] - brightness[0] / weights[0];
      if (rise > 2 && step > kAirToTissue * std::sqrt(variances[1] / weights[1])) return false;
      if (!is_line || unevenness > 1.5) return true;
    }
    if (!is_law && measured_ == Measured::correlated_noise && rise > 3) return true;
    if (unevenness > 2.5 && !is_line && !(is_law && candidate.law == Law::line)) return true;
    const bool is_white = measured_ == Measured::white_noise;
    const double tilt =
        is_white ? rises[4] / std::min(rises[5], rises[6])
                 : std::max(rises[2], rises[6]) / std::ranges::min(std::span(rises).subspan(2));
    // Fine texture is about half as strong again in ring 4 as in the last two. It seldom follows
    // the brightness in a straight line, so such a law is given the benefit of the doubt.
    if (is_white && tilt > (is_line ? 2.3 : 1.2)) return true;
    if (!is_white && is_law && tilt > 3) return true;
    if (is_white && is_line && rise > 4) return false;
    const double finest = std::min(rises[5], rises[6]);
    if (is_white && !is_law && rises[3] > 1.35 * finest) return true;
    if (is_white && candidate.has_field && !is_line && rises[2] > 1.42 * finest) return true;
    return rise * std::clamp(1 - 2.2 * (tilt - 1), is_white ? 0.1 : 0.25, 1.0) < 1.3;
  }

  /// What the freer model took for noise may now prove to be texture.
  Variation finished(Candidate candidate) {
    for (int round = 0; round < (candidate.has_field ? 2 : 4); ++round) {
      weigh_by(candidate);
      refit(candidate);
    }
    Variation& variation = candidate.variation;
    if (has_frames_) {
      by_frame_ = frames_.fit(times(candidate.by_law, candidate.by_field));
      variation.by_frame = frames_.knots();
    }
    if (candidate.has_field) variation.by_place = field_.lattice();
    variation.variances = variances_of(candidate);
    return variation;
  }

 private:
  /// The mean deviance, which for a true model is one over a reading's coefficients, and the weight
  /// of all readings.
  std::pair<double, double> misfit_of(const Candidate& candidate) const {
    const Values expected = variances_of(candidate);
    double misfit = 0, total = 0;
    for (std::size_t i = 0; i < readings_.size(); ++i) {
      const double ratio = std::clamp(readings_.variances[i] / expected[i], 1e-3, 6.0);
      misfit += readings_.weights[i] * (ratio - 1 - std::log(ratio));
      total += readings_.weights[i];
    }
    return {misfit / total, total};
  }

  Values variances_of(const Candidate& candidate) const {
    return times(times(candidate.by_law, candidate.by_field), by_frame_);
  }

  void weigh_by(const Candidate& candidate) { readings_.weigh(variances_of(candidate)); }

  void refit(Candidate& candidate) {
    const Values factors = times(candidate.by_field, by_frame_);
    Variation& variation = candidate.variation;
    variation = {.points = bins_.points(factors)};
    double sum = 0, total = 0;
    for (std::size_t i = 0; i < readings_.size(); ++i) {
      sum += readings_.weights[i] * readings_.variances[i] / factors[i];
      total += readings_.weights[i];
    }
    variation.constant = std::max(sum / total, least_);
    if (candidate.law == Law::knots)
      variation.by_brightness = knots_through(variation.points, measured_ != Measured::white_noise);
    const Knots& knots = variation.by_brightness;
    double darkest = variation.constant;
    for (const MeanVariance& point : variation.points) darkest = std::min(darkest, point.variance);
    if (candidate.law == Law::line)
      variation.line = variation.points.empty() ? VarianceLine{} : fit_line(variation.points);
    for (std::size_t i = 0; i < readings_.size(); ++i) {
      const double brightness = readings_.means[i];
      candidate.by_law[i] = variation.line  ? std::max(variation.line->at(brightness), darkest / 2)
                            : knots.empty() ? variation.constant
                                            : knots(brightness);
    }
    if (candidate.has_field) candidate.by_field = field_.fit(times(candidate.by_law, by_frame_));
  }

  Readings& readings_;
  Measured measured_;
  double overlap_;
  BrightnessBins bins_;
  FieldFit field_;
  FrameFit frames_;
  Values ones_, by_frame_;
  bool has_frames_ = false;
  double least_ = 0;
};

}  // namespace

Variation fit_variation(Readings& readings, const Shape& sizes, Measured measured) {
  // Noise that is much blurred comes from a reconstruction, and not straight from a detector.
  const bool may_be_photons = measured == Measured::white_noise;
  VariationFit fit(readings, sizes, measured);
  fit.weigh_freely();
  if (measured == Measured::only_noise) return fit.finished(fit.fitted(Law::constant, false));
  std::vector<Candidate> candidates;
  for (const Law law : {Law::constant, Law::line, Law::knots}) {
    if (law == Law::line && !may_be_photons) continue;
    candidates.push_back(fit.fitted(law, false));
    if (std::isfinite(candidates.back().score)) candidates.push_back(fit.fitted(law, true));
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::score);
  Variation best = fit.finished(*std::ranges::find_if(candidates, [&](const Candidate& candidate) {
    return !(candidate.has_field && fit.is_texture(candidate, candidate.by_field)) &&
           !(candidate.law != Law::constant && fit.is_texture(candidate, candidate.by_law));
  }));
  // A dark patch's mean is too noisy to predict its variance from, which counts against the line.
  if (may_be_photons && best.by_brightness.at.size() > 1 && is_straight(best.points)) {
    best.line = fit_line(best.points);
    best.by_brightness = {};
  }
  return best;
}

}  // namespace quell
