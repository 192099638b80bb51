#pragma once

#include "cpu/fusion.h"
#include "cpu/kernels.h"
#include "cpu/simd.h"
#include "cpu/split_rows.h"

#define QUELL_INLINED __attribute__((always_inline))

namespace quell::cpu {

/// One vector of voxels in a tile's scratch planes. Clear of the border, `Weight` is a plain float.
template <class Scheme, class Arch, class Weight>
struct PlaneAt {
  using V = Vec<Arch>;
  static constexpr int kAxes = Scheme::kAxes;
  static constexpr bool kIsSplit = splits_rows(stencil::kFootprint<Scheme>);

  /// By field, and by dz + 1.
  const float* const (&sources)[stencil::kMostFields][3];
  V (&results)[stencil::kMostFields];
  /// Where it lies in a plane and, in a split row, where the voxels one column on do.
  Index own, next, pitch;
  std::array<Weight, 3> ahead, behind;
  bool is_odd;

  QUELL_SHARED V operator()(int field, const stencil::Offset& along_axes = {}) const {
    const stencil::Offset offset = stencil::on_grid<kAxes>(along_axes);
    const int dx = offset.along[0];
    const float* row = sources[field][offset.along[2] + 1] + offset.along[1] * pitch;
    if (!kIsSplit || dx == 0) return V::load(row + dx + own);
    return V::load(row + std::min(dx, 0) + next);
  }
  QUELL_SHARED void set(int field, V value) const { results[field] = value; }
  QUELL_SHARED Weight weight_ahead(int axis) const {
    return ahead[stencil::grid_axis<kAxes>(axis)];
  }
  QUELL_SHARED Weight weight_behind(int axis) const {
    return behind[stencil::grid_axis<kAxes>(axis)];
  }
  QUELL_SHARED float parity() const { return is_odd ? 1 : 0; }
};

/// The whole steps along an image's row whose links all have their axis's own weight.
template <int Step>
QUELL_SHARED stencil::Span inner_steps(const PlaneTask& task) {
  // A shorter run does not repay setting up a second loop.
  constexpr int kFewest = 6;
  const stencil::Span inner{round_up(task.inner_columns.first, Step),
                            task.inner_columns.end / Step * Step};
  return inner.length() >= kFewest * Step ? inner : stencil::Span{};
}

/// In a long row, each stage trails the one before by so many vectors, and need not wait for it.
constexpr int kSkew = 2;

/// The order in which fused stages take the vectors of a row.
template <int Stages, int Runs, int Lanes>
struct RowWalk {
  Index pitch;
  /// The first column whose parity is 0 for the first stage.
  int first_red;

  /// Calls `visit(stage, own, next, parity)`, with places as PlaneAt has them.
  template <class Visit>
  QUELL_SHARED void over(Index first, Index end, int skew, Visit visit) const {
    const Index lag = Index{skew} * Lanes, length = (end - first) / Runs;
    for (Index done = 0; done < length + (Stages - 1) * lag; done += Lanes) {
      stencil::for_constants<Stages>([&](auto stage) QUELL_INLINED {
        const Index at = done - stage * lag;
        if (Stages > 1 && skew > 0 &&
            static_cast<std::size_t>(at) >= static_cast<std::size_t>(length))
          return;
        const Index i = first / Runs + at;
        if constexpr (Runs == 1) {
          visit(stage, i, 0, 0);
        } else {
          visit(stage, split_place(first_red, pitch) + i, split_place(first_red + 1, pitch) + i, 0);
          visit(stage, split_place(1 - first_red, pitch) + i, split_place(2 - first_red, pitch) + i,
                1);
        }
      });
    }
  }
};

/// The stages from `First` up to `End`, each on its own plane. `IsInner` says that all those planes
/// are clear of the border.
template <class Scheme, int First, int End, bool IsInner, class Arch>
[[gnu::flatten]] void run_planes(const PlaneTask& task) {
  using namespace stencil;
  using V = Vec<Arch>;
  static constexpr PlaneList kList(kFootprint<Scheme>, {First, End});
  constexpr int kPrevious = Scheme::kCounts.previous > 0 ? Scheme::kCounts.stored() - 1 : -1;
  constexpr int kRuns = runs_in_row(kFootprint<Scheme>);

  // Local copies, which no store through a vector can alias.
  const auto k = task.coefficients->as<typename Scheme::Coefficients>();
  float* planes[kList.count];
  for_constants<kList.count>([&](int i) { planes[i] = task.scratch + task.planes[i]; });
  const Index pitch = task.pitch, width = task.width;
  const Links along_x = task.links[0];
  const bool records_previous = task.records_previous;

  const auto update = [&]<int Later, class Weight>(
                          Constant<Later>, Index own, Index next, int parity,
                          const std::array<Weight, 3>& ahead,
                          const std::array<Weight, 3>& behind) QUELL_INLINED {
    constexpr int kNumber = First + Later, kStart = kList.starts[kNumber];
    static constexpr StageFootprint kStage = kFootprint<Scheme>.stages[kNumber];
    const float* sources[kMostFields][3];
    for_constants<kStage.tap_count>([&]<int I>(Constant<I>) {
      sources[kStage.taps[I].field][kStage.taps[I].dz + 1] = planes[kList.firsts[kStart + I]];
    });
    V results[kMostFields];
    const bool is_odd = (parity + kList.lags[kNumber]) % 2 == 1;
    StageOf<Scheme, kNumber>::apply(
        PlaneAt<Scheme, Arch, Weight>{sources, results, own, next, pitch, ahead, behind, is_odd},
        k);
    for_constants<kStage.write_count>([&]<int I>(Constant<I>) {
      constexpr int kField = kStage.writes[I].field;
      if (kField != kPrevious || records_previous)
        results[kField].store(planes[kList.firsts[kStart + kStage.tap_count + I]] + own);
    });
  };

  const Span rows = Scheme::kAxes == 3 ? task.rows : Span{0, 1};
  const Index* line = task.lines;
  for (int row = rows.first; row < rows.end; ++row) {
    for (int i = 0; i < task.lines_per_row; ++i) __builtin_prefetch(task.upcoming + *line++, 0, 2);
    const RowWalk<End - First, kRuns, V::kLanes> walk{pitch, (task.parity + row) & 1};
    const auto update_columns = [&](Index first, Index end, V y_ahead, V y_behind, V z_ahead,
                                    V z_behind) QUELL_INLINED {
      walk.over(first, end, 0, [&](auto stage, Index own, Index next, int parity) QUELL_INLINED {
        update(stage, row * pitch + own, row * pitch + next, parity,
               std::array{V::load(along_x.ahead + own), y_ahead, z_ahead},
               std::array{V::load(along_x.behind + own), y_behind, z_behind});
      });
    };
    const float y_ahead = task.links[1].ahead[row], y_behind = task.links[1].behind[row];
    Span inner;
    if constexpr (IsInner && Scheme::kAxes == 2) {
      // With plain weights, what follows from them alone leaves the loop, and testing them here
      // lets the compiler drop the border's rules. A weight of 1 is not applied at all.
      const auto update_inner = [&](std::array<float, 3> weights) QUELL_INLINED {
        inner = inner_steps<kRuns * V::kLanes>(task);
        walk.over(inner.first, inner.end, kSkew,
                  [&](auto stage, Index own, Index next, int parity)
                      QUELL_INLINED { update(stage, own, next, parity, weights, weights); });
      };
      const float x_weight = task.weights[0], z_weight = task.weights[2];
      if (x_weight == 1 && z_weight == 1) {
        update_inner({1, 0, 1});
      } else if (x_weight > 0 && z_weight > 0) {
        update_inner({x_weight, 0, z_weight});
      }
    } else if constexpr (IsInner) {
      // A volume's tiles are too narrow to gain by setting the border's columns apart.
      if (y_ahead == 1 && y_behind == 1 && task.weights[2] == 1) {
        update_columns(0, width, 1, 1, 1, 1);
        continue;
      }
    }
#pragma GCC unroll 1
    for (int side = inner.first > 0 ? 0 : 1; side < 2; ++side) {
      update_columns(side == 0 ? 0 : inner.end, side == 0 ? inner.first : width, y_ahead, y_behind,
                     *task.links[2].ahead, *task.links[2].behind);
    }
  }
}

}  // namespace quell::cpu

#undef QUELL_INLINED
