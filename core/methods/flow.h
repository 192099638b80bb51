#pragma once

#include "core/methods/common.h"

// What the explicit flows share: u ← u + τ(A(u) − (u − f)), from u = f, on a mirrored image.
namespace quell::stencil {

template <int Axes>
struct Flow {
  static constexpr int kAxes = Axes;
  static constexpr int F = 0, U = 1, Previous = 2, kFirstTemporary = 3;
  static constexpr FieldCounts kCounts{.state = 1, .previous = 1};

  struct Start {
    template <class At, class Coefficients>
    QUELL_SHARED static void apply(const At& at, const Coefficients& /*k*/) {
      at.set(U, at(F));
    }
  };

  using Output = OutputField<U>;

  template <class At>
  QUELL_SHARED static constexpr void take_step(const At& at, typename At::V force, float tau) {
    const auto u = at(U);
    at.set(Previous, u);
    at.set(U, fma(force + (at(F) - u), tau, u));
  }

  /// A sample counts half for each axis on which it is first or last.
  template <class At, class V>
  QUELL_SHARED static constexpr void tally_flow(const At& at, typename At::V penalty,
                                                Tally<V>& tally) {
    const auto u = at(U), f = at(F);
    auto energy = fma((u - f) * (u - f), 0.5F, penalty);
    for (int a = 0; a < Axes; ++a) {
      energy = select(abs(at.weight_ahead(a) - at.weight_behind(a)) > 0.0F, energy * 0.5F, energy);
    }
    tally.add_sample(u, f, u - at(Previous), at.centre(0));
    tally.energy = tally.energy + energy;
  }
};

inline float tau_of(const Problem& problem) {
  return static_cast<float>(number(problem.settings, "tau"));
}

inline Parameter flow_iterations_parameter() { return iterations_parameter("4 / tau", 0); }

inline Parameter stable_tau_parameter() {
  return tau_parameter("0.1 or half the stability limit, whichever is less");
}

}  // namespace quell::stencil
