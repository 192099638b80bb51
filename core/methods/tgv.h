#pragma once

#include "core/methods/convex.h"

namespace quell::stencil::tgv {

/// Over-relaxed Chambolle–Pock on u, its slope v, and the duals p and q.
template <int Axes, int /*Option*/>
struct Scheme {
  static constexpr int kAxes = Axes;
  static constexpr Border kBorder = Border::closed;
  static constexpr int kEntries = Axes * (Axes + 1) / 2;
  static constexpr int F = 0, U = 1, Slope = 2, P = Slope + Axes, Q = P + Axes,
                       Previous = Q + kEntries;
  static constexpr int LeadingU = Previous + 1, LeadingSlope = LeadingU + 1;
  static constexpr FieldCounts kCounts{.state = 1 + 2 * Axes + kEntries, .previous = 1};
  static constexpr float kRelaxation = 1.9F;

  /// A symmetric matrix: its diagonal, then the entries above it.
  template <class V>
  using Matrix = std::array<V, kEntries>;
  QUELL_SHARED static constexpr int entry(int a, int b) { return a == b ? a : Axes + a + b - 1; }

  struct Coefficients {
    float p_radius, q_radius, u_step, slope_step, p_step, q_step;
  };
  static Coefficients coefficients(const Problem& problem, int k, double& tau) {
    if (k == 0) tau = 0.5;
    const double c = 0.3, laplacian = 4 * weight_sum(problem.weights);
    const double bound = laplacian + c / 2 + std::sqrt(c * laplacian + c * c / 4);
    const double now = std::exchange(tau, std::max(0.01, tau / std::sqrt(1 + 0.3 * tau)));
    const double lambda = number(problem.settings, "lambda") / problem.scale;
    return {bounded(lambda * number(problem.settings, "alpha1")),
            bounded(lambda * number(problem.settings, "alpha0")),
            static_cast<float>(now / (1 + now)),
            static_cast<float>(c * now),
            static_cast<float>(1 / (now * bound)),
            static_cast<float>(1 / (c * now * bound))};
  }

  template <class At>
  QUELL_SHARED static constexpr auto symmetric_gradient(const At& at, int first_field) {
    std::array<Vector<At>, Axes> slopes;
    for (int b = 0; b < Axes; ++b) slopes[b] = gradient(at, first_field + b);
    Matrix<typename At::V> matrix;
    for (int a = 0; a < Axes; ++a) {
      for (int b = a; b < Axes; ++b) {
        matrix[entry(a, b)] = a == b ? slopes[a][a] : (slopes[a][b] + slopes[b][a]) * 0.5F;
      }
    }
    return matrix;
  }

  template <class V>
  QUELL_SHARED static constexpr V squared_length(const Matrix<V>& matrix) {
    V sum = kTiny;
    for (int i = 0; i < kEntries; ++i)
      sum = fma(i < Axes ? matrix[i] : matrix[i] * 2.0F, matrix[i], sum);
    return sum;
  }

  struct Start {
    template <class At>
    QUELL_SHARED static void apply(const At& at, const Coefficients& k) {
      at.set(U, at(F));
      StartAtZero<Slope, kCounts.state - 1>::apply(at, k);
    }
  };

  struct UpdatePrimal {
    template <class At>
    QUELL_SHARED static constexpr void apply(const At& at, const Coefficients& k) {
      const auto u = at(U), du = (at(F) - u + divergence(at, P)) * k.u_step;
      at.set(Previous, u);
      at.set(LeadingU, fma(du, 2.0F, u));
      at.set(U, fma(du, kRelaxation, u));
      for (int b = 0; b < Axes; ++b) {
        const auto bend = divergence_of(
            at, [&](int a, const Offset& offset) { return at(Q + entry(a, b), offset); });
        const auto v = at(Slope + b), dv = (at(P + b) + bend) * k.slope_step;
        at.set(LeadingSlope + b, fma(dv, 2.0F, v));
        at.set(Slope + b, fma(dv, kRelaxation, v));
      }
    }
  };

  struct ProjectDuals {
    template <class At>
    QUELL_SHARED static constexpr void apply(const At& at, const Coefficients& k) {
      auto p = gradient(at, LeadingU);
      for (int a = 0; a < Axes; ++a) p[a] = fma(p[a] - at(LeadingSlope + a), k.p_step, at(P + a));
      relax_towards(at, P, p, shrinkage(dot(p, p, kTiny), k.p_radius));

      auto q = symmetric_gradient(at, LeadingSlope);
      for (int i = 0; i < kEntries; ++i) q[i] = fma(q[i], k.q_step, at(Q + i));
      relax_towards(at, Q, q, shrinkage(squared_length(q), k.q_radius));
    }

    template <class At, class V, std::size_t N>
    QUELL_SHARED static constexpr void relax_towards(const At& at, int first_field,
                                                     const std::array<V, N>& goal, V factor) {
      for (int i = 0; i < static_cast<int>(N); ++i) {
        const V old = at(first_field + i);
        at.set(first_field + i, fma(fma(goal[i], factor, -old), kRelaxation, old));
      }
    }
  };

  using Stages = std::tuple<UpdatePrimal, ProjectDuals>;
  using Output = OutputField<U>;

  /// y = −div P(q), along axis b
  template <class At>
  QUELL_SHARED static auto implied_p(const At& at, int b, const Coefficients& k) {
    return -divergence_of(at, [&](int a, const Offset& offset) {
      Matrix<typename At::V> q;
      for (int i = 0; i < kEntries; ++i) q[i] = at(Q + i, offset);
      return q[entry(a, b)] * shrinkage(squared_length(q), k.q_radius);
    });
  }

  /// The plain gap is infinite unless p = −div q, so the dual value is taken at κy, where κ makes
  /// y feasible. κ is known only after the sweep, so the two terms of that value are kept apart.
  template <class At, class V>
  QUELL_SHARED static void measure(const At& at, const Coefficients& k, Tally<V>& tally) {
    const V u = at(U), f = at(F);
    auto misfit = gradient(at, U);
    Vector<At> y;
    for_constants<Axes>([&](int a) {
      misfit[a] = misfit[a] - at(Slope + a);
      y[a] = implied_p(at, a, k);
    });
    typename At::V outflow = 0.0F;
    for_constants<Axes>([&](int a) {
      outflow = outflow + at.weight_ahead(a) * y[a] -
                at.weight_behind(a) * implied_p(at.moved(behind(a)), a, k);
    });
    const V penalty =
        fma(length<kIso>(widened<V>(misfit)), k.p_radius,
            sqrt(squared_length(widened<V>(symmetric_gradient(at, Slope)))) * k.q_radius);
    tally.add_sample(u, f, at(U) - at(Previous), at.centre(0));
    tally.energy = tally.energy + fma((u - f) * (u - f), 0.5F, penalty);
    tally.gap = fma(f, outflow, tally.gap);
    tally.extra = fma(V(outflow), outflow, tally.extra);
    tally.peak = max(tally.peak, dot(y, y));
  }

  static void finish(Tally<double>& tally, const Coefficients& k) {
    const double kappa = k.p_radius / std::max<double>(k.p_radius, std::sqrt(tally.peak));
    tally.gap = tally.energy + kappa * tally.gap + kappa * kappa * tally.extra / 2;
  }
};

inline int option(const Settings& /*settings*/) { return 0; }

template <class Use>
void with_scheme(const Variant& variant, Use&& use) {
  choose<Scheme>(variant, use);
}

inline void complete(Settings& settings, const Conditions& conditions) {
  default_to(settings, "lambda",
             conditions.strength * ByAxes{0.7, 0.6}.blended(conditions) * conditions.sigma);
  default_to(settings, "alpha1", 1.0);
  default_to(settings, "alpha0", 2.0);
  default_to(settings, "iterations", 200.0);
}

inline Method describe() {
  return {
      .id = "tgv",
      .name = "Total generalised variation",
      .summary =
          "Keeps edges sharp and ramps smooth, without total variation's stairs. For MRI, "
          "photographs and shaded surfaces.",
      .citation = "Bredies, Kunisch and Pock (2010), doi:10.1137/090769521",
      .ccpi = "TGV",
      .parameters = {lambda_parameter("0.7σ in 2D and 0.6σ in 3D", "lambdaPar"),
                     iterations_parameter("200"),
                     positive_parameter({.flag = "alpha1",
                                         .label = "Alpha 1",
                                         .help = "The weight of jumps.",
                                         .default_rule = "1",
                                         .ccpi = "alpha1"}),
                     positive_parameter(
                         {.flag = "alpha0",
                          .label = "Alpha 0",
                          .help = "The weight of bends. Larger comes closer to total variation.",
                          .default_rule = "2",
                          .ccpi = "alpha0"})},
      .has_energy = true,
      .has_gap = true,
      .complete = complete,
      .tolerance = smooth_tolerance};
}

}  // namespace quell::stencil::tgv
