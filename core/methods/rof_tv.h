#pragma once

#include <algorithm>
#include <numbers>

#include "core/methods/flow.h"

namespace quell::stencil::rof_tv {

/// The curvature flow, with Lysaker, Lundervold and Tai's second differences where `Bends` is set.
/// The minmod flux is not symmetric, so the mirror is spelt out here rather than left to weights.
template <int Axes, bool Bends>
struct CurvatureFlow : Flow<Axes> {
  using Base = Flow<Axes>;
  using Base::U;
  static constexpr Border kBorder = Border::closed;
  static constexpr int Across = Base::kFirstTemporary, Bend = Across + Axes;

  struct Coefficients {
    float tau, lambda, mu, epsilon2, bend_epsilon;
    PerAxis weight, flux_gain, bend_gain;
  };
  static Coefficients coefficients(const Problem& problem, int /*k*/, double& /*carried*/) {
    const double scale = number(problem.settings, "scale") / problem.scale;
    const float lambda = intensity(problem, "lambda"),
                mu = Bends ? intensity(problem, "lambda-llt") : 0;
    const float epsilon = bounded((Bends ? 1e-6 : 1e-4) * scale);
    return {tau_of(problem),
            lambda,
            mu,
            epsilon * epsilon,
            bounded(1e-12 * scale),
            PerAxis::from(problem, [](double w) { return w; }),
            PerAxis::from(problem, [&](double w) { return lambda * w; }),
            PerAxis::from(problem, [&](double w) { return -mu * w; })};
  }

  template <class V>
  struct Slopes {
    V forward, backward;
  };

  /// 0 where the link leaves the image.
  template <class At>
  QUELL_SHARED static constexpr Slopes<typename At::V> inner_slopes(const At& at, int field,
                                                                    int a) {
    return {at.weight_ahead(a) * (at(field, ahead(a)) - at(field)),
            at.weight_behind(a) * (at(field) - at(field, behind(a)))};
  }

  template <class At>
  QUELL_SHARED static constexpr Slopes<typename At::V> mirrored_slopes(const At& at, int field,
                                                                       int a) {
    const auto inner = inner_slopes(at, field, a);
    return {select(at.weight_ahead(a) > 0.0F, inner.forward, -inner.backward),
            select(at.weight_behind(a) > 0.0F, inner.backward, -inner.forward)};
  }

  template <class At>
  QUELL_SHARED static constexpr auto second_difference(const At& at, int a, const Coefficients& k) {
    const auto slopes = mirrored_slopes(at, U, a);
    return (slopes.forward - slopes.backward) * k.weight[a];
  }

  /// For each axis, ε² and the squared minmod slopes along the others.
  struct LimitSlopes {
    template <class At>
    QUELL_SHARED static constexpr void apply(const At& at, const Coefficients& k) {
      Vector<At> minmod;
      for (int a = 0; a < Axes; ++a) {
        const auto [forward, backward] = inner_slopes(at, U, a);
        minmod[a] = max(min(forward, backward), min(max(forward, backward), 0.0F));
      }
      for (int a = 0; a < Axes; ++a) {
        typename At::V across = k.epsilon2;
        for (int b = 0; b < Axes; ++b) {
          if (b != a) across = fma(minmod[b], minmod[b], across);
        }
        at.set(Across + a, across);
        if constexpr (Bends) {
          const auto bend = second_difference(at, a, k);
          at.set(Bend + a, bend * rcp(abs(bend) + k.bend_epsilon));
        }
      }
    }
  };

  struct Step {
    template <class At>
    QUELL_SHARED static constexpr void apply(const At& at, const Coefficients& k) {
      typename At::V force = 0.0F;
      for (int a = 0; a < Axes; ++a) {
        const auto [forward, backward] = mirrored_slopes(at, U, a);
        const auto across_behind =
            select(at.weight_behind(a) > 0.0F, at(Across + a, behind(a)), at(Across + a, ahead(a)));
        const auto inflow = backward * rsqrt(fma(backward, backward, across_behind));
        force = fma(fma(forward, rsqrt(fma(forward, forward, at(Across + a))), -inflow),
                    k.flux_gain[a], force);
        if constexpr (Bends) {
          const auto turn = mirrored_slopes(at, Bend + a, a);
          force = fma(turn.forward - turn.backward, k.bend_gain[a], force);
        }
      }
      Base::take_step(at, force, k.tau);
    }
  };

  using Stages = std::tuple<LimitSlopes, Step>;

  template <class At, class V>
  QUELL_SHARED static constexpr void measure(const At& at, const Coefficients& k, Tally<V>& tally) {
    typename At::V slope2 = 0.0F, bends = 0.0F;
    for (int a = 0; a < Axes; ++a) {
      const auto forward = mirrored_slopes(at, U, a).forward;
      slope2 = fma(forward, forward, slope2);
      if constexpr (Bends) bends = bends + abs(second_difference(at, a, k));
    }
    Base::tally_flow(at, fma(sqrt(slope2), k.lambda, bends * k.mu), tally);
  }
};

template <int Axes, int /*Option*/>
using Scheme = CurvatureFlow<Axes, false>;

inline int option(const Settings& /*settings*/) { return 0; }

template <class Use>
void with_scheme(const Variant& variant, Use&& use) {
  choose<Scheme>(variant, use);
}

/// The step shrinks as lambda grows, since flat regions chatter by about 1.5·τ·λ.
inline void complete_with(Settings& settings, const Conditions& conditions, ByAxes lambda) {
  const double multiple = lambda.counted(conditions);
  default_to(settings, "lambda", conditions.strength * multiple * conditions.sigma);
  default_to(settings, "scale", conditions.range);
  const double excess = number(settings, "lambda") / (multiple * nonzero_sigma(conditions));
  complete_flow(settings, 0.01 / std::max(1.0, excess));
}

inline Parameter chatter_tau_parameter() {
  return tau_parameter("0.01, and less for a lambda above its default");
}

/// Two correct results may chatter independently, which shows on very noisy images.
inline Tolerance tolerance(const Settings& settings) {
  const double mu = settings.contains("lambda-llt") ? number(settings, "lambda-llt") : 0;
  const double chatter = number(settings, "tau") * (1.5 * number(settings, "lambda") + 2 * mu);
  return {std::clamp(std::numbers::sqrt2 * chatter / number(settings, "scale"), 1e-3, 1e-2),
          Tolerance::Norm::rms};
}

inline Method describe() {
  return {
      .id = "rof-tv",
      .name = "Rudin-Osher-Fatemi flow",
      .summary =
          "Total variation by the original explicit scheme. It needs the least memory of the TV "
          "methods, and the most iterations.",
      .citation = "Rudin, Osher and Fatemi (1992), Physica D 60",
      .ccpi = "ROF_TV",
      .parameters = {lambda_parameter("0.6σ in 2D and 0.4σ in 3D", "regularisation_parameter"),
                     flow_iterations_parameter(), chatter_tau_parameter(), scale_parameter()},
      .has_energy = true,
      .complete =
          [](Settings& settings, const Conditions& conditions) {
            complete_with(settings, conditions, {0.6, 0.4});
          },
      .tolerance = tolerance};
}

}  // namespace quell::stencil::rof_tv
