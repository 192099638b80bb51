#pragma once

#include <algorithm>
#include <numbers>
#include <string_view>

#include "core/methods/flow.h"

namespace quell::stencil::ndf {

/// The shapes of the flux φ. The linear penalty is `kClamped` with no limit.
enum Flux { kClamped, kPeronaMalik, kTukey, kCutOff, kFluxCount };

struct Penalty {
  std::string_view name;
  Flux flux;
  /// φ levels off at 1, so lambda is an intensity.
  bool saturates;
  ByAxes lambda, edge;
};

constexpr Penalty kHuber{"huber", kClamped, true, {0.55, 0.4}, {0.3, 0.25}};
constexpr Penalty kLinear{"linear", kClamped, false, {0.45, 0.18}, {0, 0}};
constexpr Penalty kPenalties[]{kHuber,
                               kLinear,
                               {"perona-malik", kPeronaMalik, false, {1.8, 1.9}, {1.15, 0.85}},
                               {"tukey", kTukey, false, {1, 0.75}, {5.4, 4.7}},
                               {"threshold", kCutOff, false, {0.9, 0.65}, {4, 3.9}},
                               {"threshold-huber", kCutOff, true, {1.2, 0.9}, {2.3, 1.9}}};

/// An edge of 0 selects the linear penalty.
inline Penalty penalty_of(const Settings& settings) {
  if (settings.contains("edge") && number(settings, "edge") == 0) return kLinear;
  return *std::ranges::find(kPenalties, choice(settings, "penalty"), &Penalty::name);
}

template <int Axes, int Shape>
struct Scheme : Flow<Axes> {
  using Base = Flow<Axes>;
  using Base::U;
  static constexpr Border kBorder = Border::mirrored;

  /// The weights are folded in, so that these apply to plain differences of neighbours.
  struct Coefficients {
    float tau;
    PerAxis gain, limit, cut_off, inverse_edge;
  };
  static Coefficients coefficients(const Problem& problem, int /*k*/, double& /*carried*/) {
    constexpr double kNever = 1e30;
    const Penalty penalty = penalty_of(problem.settings);
    const double edge = bounded(intensity(problem, "edge") / std::numbers::sqrt2);
    const double slope = penalty.saturates ? intensity(problem, "lambda") / edge
                                           : number(problem.settings, "lambda");
    return {
        tau_of(problem), PerAxis::from(problem, [&](double w) { return bounded(slope * w); }),
        PerAxis::from(problem, [&](double w) { return penalty.saturates ? edge / w : kNever; }),
        PerAxis::from(problem, [&](double w) { return (penalty.saturates ? 2 : 1) * edge / w; }),
        PerAxis::from(problem, [&](double w) { return w / edge; })};
  }

  template <class V>
  QUELL_SHARED static constexpr V flux(V difference, int a, const Coefficients& k) {
    if constexpr (Shape == kPeronaMalik || Shape == kTukey) {
      const V r = difference * k.inverse_edge[a];
      if constexpr (Shape == kPeronaMalik) {
        return difference * exact_rcp(min(fma(r, r, 1.0F), 1e30F));
      } else {
        const V rest = max(fma(-r, r, 1.0F), 0.0F);
        return difference * rest * rest;
      }
    } else {
      const V clamped = min(max(difference, -k.limit[a]), k.limit[a]);
      if constexpr (Shape == kClamped) {
        return clamped;
      } else {
        return select(abs(difference) > k.cut_off[a], V(0.0F), clamped);
      }
    }
  }

  /// The integral of flux() from 0.
  template <class V>
  QUELL_SHARED static constexpr V potential(V difference, int a, const Coefficients& k) {
    const V size = abs(difference), r = size * k.inverse_edge[a];
    if constexpr (Shape == kPeronaMalik) {
      return log1p(min(r * r, 1e30F)) * k.cut_off[a] * k.cut_off[a] * 0.5F;
    } else if constexpr (Shape == kTukey) {
      const V within = min(size, k.cut_off[a]), t2 = min(r * r, 1.0F);
      return within * within * fma(t2, fma(t2, 1.0F / 6, -0.5F), 0.5F);
    } else {
      const V within = Shape == kCutOff ? min(size, k.cut_off[a]) : size;
      const V quadratic = min(within, k.limit[a]);
      return quadratic * fma(quadratic, -0.5F, within);
    }
  }

  struct Diffuse {
    template <class At>
    QUELL_SHARED static constexpr void apply(const At& at, const Coefficients& k) {
      typename At::V force = 0.0F;
      for (int a = 0; a < Axes; ++a) {
        force = fma(at.weight_ahead(a) * k.gain[a], flux(at(U, ahead(a)) - at(U), a, k), force);
        force = fma(at.weight_behind(a) * -k.gain[a], flux(at(U) - at(U, behind(a)), a, k), force);
      }
      Base::take_step(at, force, k.tau);
    }
  };

  using Stages = std::tuple<Diffuse>;

  template <class At, class V>
  QUELL_SHARED static constexpr void measure(const At& at, const Coefficients& k, Tally<V>& tally) {
    typename At::V penalty = 0.0F;
    for (int a = 0; a < Axes; ++a) {
      const auto links = at.weight_ahead(a) * potential(at(U, ahead(a)) - at(U), a, k) +
                         at.weight_behind(a) * potential(at(U) - at(U, behind(a)), a, k);
      penalty = fma(links, 0.5F * k.gain[a], penalty);
    }
    Base::tally_flow(at, penalty, tally);
  }
};

inline int option(const Settings& settings) { return penalty_of(settings).flux; }

template <class Use>
void with_scheme(const Variant& variant, Use&& use) {
  choose<Scheme, kFluxCount>(variant, use);
}

inline double stability_limit(const Settings& settings, const Conditions& conditions) {
  const double steepest =
      penalty_of(settings).saturates ? std::numbers::sqrt2 / number(settings, "edge") : 1;
  return 2 / (1 + 4 * number(settings, "lambda") * weight_sum(conditions.weights) * steepest);
}

inline void complete(Settings& settings, const Conditions& conditions) {
  default_to(settings, "penalty", "huber");
  const Penalty penalty = penalty_of(settings);
  const double unit =
      penalty.saturates ? conditions.strength * conditions.sigma : unitless_strength(conditions);
  default_to(settings, "lambda", penalty.lambda.counted(conditions) * unit);
  default_to(settings, "edge", penalty.edge.counted(conditions) * nonzero_sigma(conditions));
  complete_flow(settings, std::min(0.1, stability_limit(settings, conditions) / 2));
}

inline Tolerance tolerance(const Settings& settings) {
  return penalty_of(settings).flux == kCutOff ? Tolerance{1e-3, Tolerance::Norm::rms}
                                              : smooth_tolerance(settings);
}

inline Method describe() {
  Parameter penalty{.flag = "penalty",
                    .label = "Penalty",
                    .help =
                        "How diffusion weakens at an edge. huber and linear are convex; the others "
                        "sharpen edges.",
                    .kind = Parameter::Kind::choice,
                    .default_rule = "huber",
                    .ccpi = "penaltytype"};
  for (const Penalty& each : kPenalties) penalty.choices.emplace_back(each.name);
  return {
      .id = "ndf",
      .name = "Nonlinear diffusion",
      .summary =
          "Diffusion that weakens at edges, with six penalties. The quickest method, and gentler "
          "than total variation.",
      .citation = "Black, Sapiro, Marimont and Heeger (1998), IEEE Trans. Image Processing 7(3)",
      .ccpi = "NDF",
      .parameters = {lambda_parameter("by penalty; with huber 0.55σ in 2D and 0.4σ in 3D",
                                      "lambdaPar", "intensity with the Huber penalties"),
                     flow_iterations_parameter(),
                     penalty,
                     {.flag = "edge",
                      .label = "Edge",
                      .help =
                          "Steps larger than this count as edges. 0 selects the linear penalty.",
                      .unit = "intensity",
                      .default_rule = "by penalty; with huber 0.3σ in 2D and 0.25σ in 3D",
                      .ccpi = "sigmaPar"},
                     stable_tau_parameter()},
      .has_energy = true,
      .complete = complete,
      .tolerance = tolerance,
      .stability_limit = stability_limit};
}

}  // namespace quell::stencil::ndf
