#pragma once

#include "cpu/kernels.h"
#include "cpu/simd.h"

namespace quell::cpu {

/// 0 and 1 in turn.
inline constexpr float kParities[kWidestVector + 1]{0, 1, 0, 1, 0, 1, 0, 1, 0,
                                                    1, 0, 1, 0, 1, 0, 1, 0};

/// One vector of voxels in a tile's scratch planes. Clear of the border, `Weight` is a plain float.
template <int Axes, class Arch, class Weight>
struct PlaneAt {
  using V = Vec<Arch>;
  static constexpr int kAxes = Axes;

  /// By field, and by dz + 1.
  const float* const (&sources)[stencil::kMostFields][3];
  V (&results)[stencil::kMostFields];
  Index index, pitch;
  std::array<Weight, 3> ahead, behind;
  V parities;

  QUELL_SHARED V operator()(int field, const stencil::Offset& along_axes = {}) const {
    const stencil::Offset offset = stencil::on_grid<Axes>(along_axes);
    return V::load(sources[field][offset.along[2] + 1] + offset.along[1] * pitch + offset.along[0] +
                   index);
  }
  QUELL_SHARED void set(int field, V value) const { results[field] = value; }
  QUELL_SHARED Weight weight_ahead(int axis) const { return ahead[stencil::grid_axis<Axes>(axis)]; }
  QUELL_SHARED Weight weight_behind(int axis) const {
    return behind[stencil::grid_axis<Axes>(axis)];
  }
  QUELL_SHARED V parity() const { return parities; }
};

/// The whole vectors of an image's row whose links all have their axis's own weight.
template <int Lanes>
QUELL_SHARED stencil::Span inner_vectors(const PlaneTask& task) {
  // A shorter run does not repay setting up a second loop.
  constexpr int kFewest = 6;
  const stencil::Span inner{round_up(task.inner_columns.first, Lanes),
                            task.inner_columns.end / Lanes * Lanes};
  const bool is_inner_row = *task.links[2].ahead > 0 && *task.links[2].behind > 0;
  return is_inner_row && inner.length() >= kFewest * Lanes ? inner : stencil::Span{};
}

template <class Scheme, int Stage, class Arch>
[[gnu::flatten]] void run_plane(const PlaneTask& given) {
  using namespace stencil;
  using V = Vec<Arch>;
  static constexpr StageFootprint kStage = kFootprint<Scheme>.stages[Stage];
  constexpr int kPrevious = Scheme::kCounts.previous > 0 ? Scheme::kCounts.stored() - 1 : -1;

  // Local copies, which no store through a vector can alias.
  const PlaneTask task = given;
  const auto k = task.coefficients->as<typename Scheme::Coefficients>();
  const float* sources[kMostFields][3];
  float* targets[kStage.write_count];
  for_constants<kStage.tap_count>([&]<int I>(Constant<I>) {
    sources[kStage.taps[I].field][kStage.taps[I].dz + 1] = task.scratch + task.planes[I];
  });
  for_constants<kStage.write_count>(
      [&](int i) { targets[i] = task.scratch + task.planes[kStage.tap_count + i]; });
  const V z_ahead = *task.links[2].ahead, z_behind = *task.links[2].behind;

  const auto update = [&]<class Weight>(Index index, const std::array<Weight, 3>& ahead,
                                        const std::array<Weight, 3>& behind, V parities) {
    V results[kMostFields];
    StageOf<Scheme, Stage>::apply(
        PlaneAt<Scheme::kAxes, Arch, Weight>{sources, results, index, task.pitch, ahead, behind,
                                             parities},
        k);
    for_constants<kStage.write_count>([&]<int I>(Constant<I>) {
      constexpr int kField = kStage.writes[I].field;
      if (kField != kPrevious || task.records_previous) results[kField].store(targets[I] + index);
    });
  };

  const Span rows = Scheme::kAxes == 3 ? Span{task.first_row, task.end_row} : Span{0, 1};
  const Index* line = task.lines;
  for (int row = rows.first; row < rows.end; ++row) {
    for (int i = 0; i < task.lines_per_row; ++i) __builtin_prefetch(task.upcoming + *line++, 0, 2);
    const V y_ahead = task.links[1].ahead[row], y_behind = task.links[1].behind[row];
    const V parities = V::load(kParities + ((task.parity + row) & 1));
    const auto update_any = [&](Index first, Index end) {
      for (Index x = first; x < end; x += V::kLanes) {
        update(Index{row} * task.pitch + x,
               std::array{V::load(task.links[0].ahead + x), y_ahead, z_ahead},
               std::array{V::load(task.links[0].behind + x), y_behind, z_behind}, parities);
      }
    };

    // With plain weights, what follows from them alone leaves the loop, and testing them here lets
    // the compiler drop the border's rules. A volume's tiles are too narrow to gain by this.
    Span inner;
    if constexpr (Scheme::kAxes == 2) {
      if (task.weights[0] > 0 && task.weights[2] > 0) {
        inner = inner_vectors<V::kLanes>(task);
        for (Index x = inner.first; x < inner.end; x += V::kLanes)
          update(x, task.weights, task.weights, parities);
        if (inner.first > 0) update_any(0, V::kLanes);
      }
    }
    update_any(inner.end, task.width);
  }
}

}  // namespace quell::cpu
