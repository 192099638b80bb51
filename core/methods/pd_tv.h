#pragma once

#include "core/methods/fgp_tv.h"

namespace quell::stencil::pd_tv {

/// Accelerated Chambolle–Pock. The dual runs half an iteration ahead: after k iterations the state
/// is u_k and p_(k+1), so the extrapolated image never has to be stored.
template <int Axes, int Norm>
struct Scheme {
  static constexpr int kAxes = Axes;
  static constexpr Border kBorder = Border::closed;
  static constexpr int F = 0, U = 1, P = 2, Previous = P + Axes, Leading = Previous + 1;
  static constexpr FieldCounts kCounts{.state = 1 + Axes, .previous = 1};

  struct Coefficients {
    float lambda, floor, primal_step, extrapolation, dual_step, first_dual_step;
  };
  static Coefficients coefficients(const Problem& problem, int k, double& tau) {
    if (k == 0) tau = 1;
    const double bound = 4 * weight_sum(problem.weights);
    // The floor keeps the updates above float32's rounding.
    const double now = std::exchange(tau, std::max(0.002, tau / std::sqrt(1 + 0.7 * tau)));
    return {intensity(problem, "lambda"),          floor_of(problem),
            static_cast<float>(now / (1 + now)),   static_cast<float>(tau / now),
            static_cast<float>(1 / (tau * bound)), static_cast<float>(1 / bound)};
  }

  struct Start {
    template <class At>
    QUELL_SHARED static void apply(const At& at, const Coefficients& k) {
      const auto allowed = [&](const Offset& offset) { return max(at(F, offset), k.floor); };
      auto p = gradient_of(at, allowed);
      for (int a = 0; a < Axes; ++a) p[a] = p[a] * k.first_dual_step;
      at.set(U, allowed({}));
      set_vector(at, P, project<Norm>(p, k.lambda));
    }
  };

  struct UpdateImage {
    template <class At>
    QUELL_SHARED static constexpr void apply(const At& at, const Coefficients& k) {
      const auto u = at(U);
      const auto next = max(fma(at(F) - u + divergence(at, P), k.primal_step, u), k.floor);
      at.set(Previous, u);
      at.set(U, next);
      at.set(Leading, fma(next - u, k.extrapolation, next));
    }
  };

  struct ProjectDual {
    template <class At>
    QUELL_SHARED static constexpr void apply(const At& at, const Coefficients& k) {
      set_vector(at, P,
                 project<Norm>(ascend(at, read_vector(at, P), k.dual_step, Leading), k.lambda));
    }
  };

  using Stages = std::tuple<UpdateImage, ProjectDual>;
  using Output = OutputField<U>;

  template <class At, class V>
  QUELL_SHARED static constexpr void measure(const At& at, const Coefficients& k, Tally<V>& tally) {
    tally_tv<Norm>(
        at, {at(U), at(Previous), at(F) + divergence(at, P), gradient(at, U), read_vector(at, P)},
        k.lambda, k.floor, tally);
  }
};

using fgp_tv::option;

template <class Use>
void with_scheme(const Variant& variant, Use&& use) {
  choose<Scheme, kNormCount>(variant, use);
}

inline Method describe() {
  Method method = fgp_tv::describe();
  method.id = "pd-tv";
  method.name = "Total variation, primal-dual";
  method.summary = "The same result as fgp-tv, in less memory and with quicker iterations.";
  method.citation = "Chambolle and Pock (2011), doi:10.1007/s10851-010-0251-1";
  method.ccpi = "PD_TV";
  return method;
}

}  // namespace quell::stencil::pd_tv
