#pragma once

#include <cmath>

#include "core/base/error.h"
#include "core/methods/common.h"

namespace quell::stencil::nltv {

constexpr int kMostNeighbours = 64, kLargestSearch = 32, kLargestPatch = 9;

/// One axis's factor of the patch window G, at a distance of `t` voxels.
inline double window(int t, int patch_radius, double weight) {
  return t == 0 ? 1 : std::exp(-0.5 * std::pow(t / (weight * patch_radius), 2));
}

/// Each voxel links to the voxels whose patches are most like its own, and is drawn towards them.
/// The links reach too far for a wavefront, so each stage is a sweep.
template <int Axes, int /*Option*/>
struct Scheme {
  static constexpr int kAxes = Axes;
  static constexpr Border kBorder = Border::closed;
  static constexpr int F = 0, Links = 1;
  static constexpr float kUnfilled = 3e38F;

  struct Coefficients {
    int neighbours, search[3], patch[3];
    float window[3][kLargestPatch + 1];
    float lambda, sharpness, scale;

    QUELL_SHARED int link(int rank) const { return Links + 2 * rank; }
    QUELL_SHARED int affinity(int rank) const { return link(rank) + 1; }
    QUELL_SHARED int u() const { return link(neighbours); }
    QUELL_SHARED int previous() const { return u() + 1; }
  };

  static int whole_number(const Problem& problem, const char* flag) {
    return static_cast<int>(number(problem.settings, flag));
  }

  static FieldCounts counts(const Problem& problem) {
    // A link is a 32-bit distance in memory.
    const Index stride = round_up<Index>(problem.size[0], 16) * (Axes == 3 ? problem.size[1] : 1);
    if (problem.size[Axes - 1] > 1 &&
        stride * (whole_number(problem, "search-radius") + 1) >= Index{1} << 31) {
      throw UsageError("The image's planes are too large for nltv at this search radius.");
    }
    return {Links + 2 * whole_number(problem, "neighbours"), 2};
  }

  static Reach reach(const Problem& problem) {
    const int search = whole_number(problem, "search-radius");
    return {search + whole_number(problem, "patch-radius"), search};
  }

  static Coefficients coefficients(const Problem& problem, int /*k*/, double& /*carried*/) {
    Coefficients k{.neighbours = whole_number(problem, "neighbours"),
                   .lambda = intensity(problem, "lambda"),
                   .sharpness = static_cast<float>(std::pow(intensity(problem, "h"), -2)),
                   .scale = intensity(problem, "scale")};
    for (int a = 0; a < 3; ++a) {
      if (problem.weights[a] > 0) {
        k.search[a] = whole_number(problem, "search-radius");
        k.patch[a] = whole_number(problem, "patch-radius");
      }
      for (int t = 0; t <= k.patch[a]; ++t)
        k.window[a][t] = static_cast<float>(window(t, k.patch[a], problem.weights[a]));
    }
    return k;
  }

  /// `Clear` promises that no patch crosses the border, and `Radius`, unless it is 0, that the
  /// patch reaches so far on every axis.
  template <bool Clear, int Radius = 0, class At>
  QUELL_SHARED static auto patch_distance(const At& at, const Offset& candidate,
                                          const Coefficients& k) {
    constexpr int kKnown[]{Radius, Radius, Axes == 3 ? Radius : 0};
    const int* patch = Radius > 0 ? kKnown : k.patch;
    typename At::V distance = 0.0F;
    for (int z = -patch[2]; z <= patch[2]; ++z) {
      for (int y = -patch[1]; y <= patch[1]; ++y) {
        const Offset row{{0, y, z}};
        const auto own = at.template mirrored_row<Clear>(F, row);
        const auto other = at.template mirrored_row<Clear>(F, row + candidate);
        typename At::V along_row = 0.0F;
        for (int x = -patch[0]; x <= patch[0]; ++x) {
          const auto difference = own(x) - other(x);
          along_row = fma(difference * difference, k.window[0][x < 0 ? -x : x], along_row);
        }
        distance =
            fma(along_row, k.window[1][y < 0 ? -y : y] * k.window[2][z < 0 ? -z : z], distance);
      }
    }
    return distance;
  }

  template <class At>
  QUELL_SHARED static auto clear_patch_distance(const At& at, const Offset& candidate,
                                                const Coefficients& k) {
#ifndef __CUDA_ARCH__
    // A CPU spends more on these short loops than on their sums, unless it knows their length.
    if (k.patch[0] == k.patch[1]) {
      if (k.patch[0] == 1) return patch_distance<true, 1>(at, candidate, k);
      if (k.patch[0] == 2) return patch_distance<true, 2>(at, candidate, k);
    }
#endif
    return patch_distance<true>(at, candidate, k);
  }

  /// The nearest candidates so far, in order. On a tie the earlier stays ahead.
  template <class V>
  struct Ranking {
    V distances[kMostNeighbours], links[kMostNeighbours];

    QUELL_SHARED void offer(V distance, V link, int count) {
      for (int rank = count - 1; rank >= 0 && any(distance < distances[rank]); --rank) {
        const int above = rank > 0 ? rank - 1 : 0;
        const auto beats = distance < distances[rank];
        const auto passes = distance < (rank > 0 ? distances[above] : V(0.0F));
        links[rank] = select(passes, links[above], select(beats, link, links[rank]));
        distances[rank] =
            select(passes, distances[above], select(beats, distance, distances[rank]));
      }
    }
  };

  /// To the next candidate. x runs slowest, since ties go to the smaller x, then y, then z.
  QUELL_SHARED static void move_on(Offset& candidate, const Coefficients& k) {
    auto& [x, y, z] = candidate.along;
    if (++z <= k.search[2]) return;
    z = -k.search[2];
    if (++y <= k.search[1]) return;
    y = -k.search[1];
    ++x;
  }

  struct Start {
    template <class At>
    QUELL_SHARED static void apply(const At& at, const Coefficients& k) {
      using V = typename At::V;
      Ranking<V> ranking;
      // Between two turns, the ranking waits in the fields.
      const int turn = at.sweep.turn, turns = at.sweep.turns;
      for (int rank = 0; rank < k.neighbours; ++rank) {
        ranking.distances[rank] = turn > 0 ? at(k.affinity(rank)) : V(kUnfilled);
        ranking.links[rank] = turn > 0 ? at(k.link(rank)) : at.link_to({});
      }
      const bool clear = at.is_clear_of_border(
          {{k.search[0] + k.patch[0], k.search[1] + k.patch[1], k.search[2] + k.patch[2]}});
      const int depth = 2 * k.search[2] + 1, slab = depth * (2 * k.search[1] + 1),
                count = slab * (2 * k.search[0] + 1), each = divide_up(count, turns),
                first = turn * each;
      Offset candidate{{first / slab - k.search[0], first % slab / depth - k.search[1],
                        first % depth - k.search[2]}};
      for (int left = std::min(each, count - first); left > 0; --left, move_on(candidate, k)) {
        const auto exists = at.has_neighbour(candidate);
        if (!any(exists)) continue;
        V distance = clear ? clear_patch_distance(at, candidate, k)
                           : patch_distance<false>(at, candidate, k);
        // The voxel itself and exact copies of its patch say nothing new.
        distance = select(distance > 1e-12F * k.scale * k.scale, distance, V(kUnfilled));
        ranking.offer(select(exists, distance, V(kUnfilled)), at.link_to(candidate), k.neighbours);
      }
      for (int rank = 0; rank < k.neighbours; ++rank) {
        const V distance = ranking.distances[rank];
        at.set(k.link(rank), ranking.links[rank]);
        at.set(k.affinity(rank), turn + 1 < turns
                                     ? distance
                                     : select(distance < kUnfilled,
                                              exp(max(distance * -k.sharpness, -87.0F)), V(0.0F)));
      }
      at.set(k.u(), at(F));
    }
  };

  struct Remember {
    template <class At>
    QUELL_SHARED static void apply(const At& at, const Coefficients& k) {
      at.set(k.previous(), at(k.u()));
    }
  };

  struct Average {
    template <class At>
    QUELL_SHARED static void apply(const At& at, const Coefficients& k) {
      using V = typename At::V;
      const V f = at(F), u = at(k.previous());
      V slope2 = 0.0F, pull = 0.0F, total = 0.0F;
      for (int rank = 0; rank < k.neighbours; ++rank) {
        const V affinity = at(k.affinity(rank)), near = at.follow(k.previous(), at(k.link(rank)));
        slope2 = fma(affinity * (near - u), near - u, slope2);
        pull = fma(affinity, near - f, pull);
        total = total + affinity;
      }
      at.set(k.u(), fma(pull * (2 * k.lambda),
                        rcp(fma(total, 2 * k.lambda, sqrt(slope2) + 1e-9F * k.scale)), f));
    }
  };

  using Stages = std::tuple<Remember, Average>;

  struct Output {
    template <class At>
    QUELL_SHARED static void apply(const At& at, const Coefficients& k) {
      at.emit(0, at(k.u()));
    }
  };

  template <class At, class V>
  QUELL_SHARED static void measure(const At& at, const Coefficients& k, Tally<V>& tally) {
    tally.add_sample(at(k.u()), at(F), at(k.u()) - at(k.previous()), at.centre(0));
  }
};

inline int option(const Settings& /*settings*/) { return 0; }

template <class Use>
void with_scheme(const Variant& variant, Use&& use) {
  choose<Scheme>(variant, use);
}

inline void complete(Settings& settings, const Conditions& conditions) {
  default_to(settings, "search-radius", ByAxes{5, 2}.counted(conditions));
  default_to(settings, "patch-radius", ByAxes{2, 1}.counted(conditions));
  default_to(settings, "neighbours", 15.0);
  const auto radius = static_cast<int>(number(settings, "patch-radius"));
  double window_sum = 1;
  for (const double weight : conditions.weights) {
    double along_axis = 1;
    for (int t = 1; t <= radius && weight > 0; ++t) along_axis += 2 * window(t, radius, weight);
    window_sum *= along_axis;
  }
  default_to(settings, "h", nonzero_sigma(conditions) * std::sqrt(window_sum));
  default_to(settings, "lambda",
             conditions.strength * ByAxes{2, 4}.counted(conditions) * conditions.sigma);
  default_to(settings, "scale", conditions.range);
  default_to(settings, "iterations", 3.0);
}

/// Each iteration reaches one search radius further. Those after the third no longer show.
inline double margin(const Settings& settings, double /*strength*/, double /*weight*/) {
  return std::min(number(settings, "iterations"), 3.0) * number(settings, "search-radius") +
         number(settings, "patch-radius");
}

inline Method describe() {
  constexpr auto kInteger = Parameter::Kind::integer;
  Parameter iterations = iterations_parameter("3", 0);
  iterations.help = "The number of steps. More steps smooth more.";
  return {
      .id = "nltv",
      .name = "Nonlocal total variation",
      .summary =
          "Averages voxels whose surroundings look alike, so it keeps texture and repeated detail.",
      .citation = "Elmoataz, Lezoray and Bougleux (2008), IEEE Trans. Image Processing 17(7)",
      .ccpi = "PatchSelect, NLTV",
      .parameters = {lambda_parameter("2σ in 2D and 4σ in 3D", "lambdaReg"),
                     iterations,
                     {.flag = "search-radius",
                      .label = "Search radius",
                      .help = "How far to look for similar patches.",
                      .kind = kInteger,
                      .minimum = 1,
                      .maximum = kLargestSearch,
                      .unit = "voxels",
                      .default_rule = "5 in 2D and 2 in 3D",
                      .ccpi = "SearchWindow"},
                     {.flag = "patch-radius",
                      .label = "Patch radius",
                      .help = "The half-width of the patches that are compared.",
                      .kind = kInteger,
                      .maximum = kLargestPatch,
                      .unit = "voxels",
                      .default_rule = "2 in 2D and 1 in 3D",
                      .ccpi = "SimilarWin"},
                     {.flag = "neighbours",
                      .label = "Neighbours",
                      .help = "How many of the most similar patches to keep.",
                      .kind = kInteger,
                      .minimum = 1,
                      .maximum = kMostNeighbours,
                      .default_rule = "15",
                      .ccpi = "NumNeighb"},
                     positive_parameter(
                         {.flag = "h",
                          .label = "Likeness",
                          .help = "Patches that differ by much more than this get no weight.",
                          .unit = "intensity",
                          .default_rule = "σ times the root of the patch window's sum",
                          .ccpi = "h"}),
                     scale_parameter()},
      .complete = complete,
      .tolerance = [](const Settings&) { return Tolerance{5e-4, Tolerance::Norm::rms}; },
      .margin = margin};
}

}  // namespace quell::stencil::nltv
