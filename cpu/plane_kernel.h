#pragma once

#include "cpu/kernels.h"
#include "cpu/simd.h"

namespace quell::cpu {

/// 0 and 1 in turn.
inline constexpr float kParities[kWidestVector + 1]{0, 1, 0, 1, 0, 1, 0, 1, 0,
                                                    1, 0, 1, 0, 1, 0, 1, 0};

/// One vector of voxels in a tile's scratch planes.
template <int Axes, class Arch>
struct PlaneAt {
  using V = Vec<Arch>;
  static constexpr int kAxes = Axes;

  /// By field, and by dz + 1.
  const float* const (&sources)[stencil::kMostFields][3];
  V (&results)[stencil::kMostFields];
  Index index, pitch;
  V ahead[3], behind[3], parities;

  QUELL_SHARED V operator()(int field, const stencil::Offset& along_axes = {}) const {
    const stencil::Offset offset = stencil::on_grid<Axes>(along_axes);
    return V::load(sources[field][offset.along[2] + 1] + offset.along[1] * pitch + offset.along[0] +
                   index);
  }
  QUELL_SHARED void set(int field, V value) const { results[field] = value; }
  QUELL_SHARED V weight_ahead(int axis) const { return ahead[stencil::grid_axis<Axes>(axis)]; }
  QUELL_SHARED V weight_behind(int axis) const { return behind[stencil::grid_axis<Axes>(axis)]; }
  QUELL_SHARED V parity() const { return parities; }
};

template <class Scheme, int Stage, class Arch>
[[gnu::flatten]] void run_plane(const PlaneTask& given) {
  using namespace stencil;
  using At = PlaneAt<Scheme::kAxes, Arch>;
  using V = typename At::V;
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

  const int first_row = Scheme::kAxes == 3 ? task.first_row : 0,
            end_row = Scheme::kAxes == 3 ? task.end_row : 1;
  const Index* line = task.lines;
  for (int row = first_row; row < end_row; ++row) {
    for (int i = 0; i < task.lines_per_row; ++i) __builtin_prefetch(task.upcoming + *line++, 0, 2);
    const V y_ahead = task.links[1].ahead[row], y_behind = task.links[1].behind[row];
    const V parities = V::load(kParities + ((task.parity + row) & 1));
    for (Index x = 0; x < task.width; x += V::kLanes) {
      V results[kMostFields];
      const Index index = Index{row} * task.pitch + x;
      StageOf<Scheme, Stage>::apply(At{sources,
                                       results,
                                       index,
                                       task.pitch,
                                       {V::load(task.links[0].ahead + x), y_ahead, z_ahead},
                                       {V::load(task.links[0].behind + x), y_behind, z_behind},
                                       parities},
                                    k);
      for_constants<kStage.write_count>([&]<int I>(Constant<I>) {
        constexpr int kField = kStage.writes[I].field;
        if (kField != kPrevious || task.records_previous) results[kField].store(targets[I] + index);
      });
    }
  }
}

}  // namespace quell::cpu
