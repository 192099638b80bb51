#pragma once

#include "gpu/kernels.h"

namespace quell::gpu {

/// One voxel, straight from the fields in memory. One beyond the image is stood in for by the
/// nearest. It is known to have `kRoom` neighbours on every side, which spares the border's rules.
template <class Scheme, int kRoom = 0>
struct SweepAt {
  using V = float;
  using Offset = stencil::Offset;
  static constexpr int kAxes = Scheme::kAxes;

  const stencil::Sweep& sweep;
  /// Both on the grid's axes.
  Offset voxel, shift;
  /// Of `voxel` in a field.
  Index here;

  __device__ __forceinline__ Index stride(int axis) const {
    return axis == 0 ? 1 : axis == 1 || kAxes == 2 ? sweep.grid.pitch : sweep.grid.plane_stride();
  }

  __device__ __forceinline__ Index index() const {
    Index index = here;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const int i = voxel.along[axis], d = shift.along[axis];
      const int within = d < 0 ? max(d, -i) : min(d, sweep.grid.size[axis] - 1 - i);
      index += (::abs(d) <= kRoom ? d : within) * stride(axis);
    }
    return index;
  }

  __device__ __forceinline__ SweepAt moved(const Offset& offset) const {
    return {sweep, voxel, shift + stencil::on_grid<kAxes>(offset), here};
  }

  __device__ __forceinline__ V operator()(int field, const Offset& offset = {}) const {
    return sweep.field<Scheme>(field)[moved(offset).index()];
  }
  __device__ __forceinline__ void set(int field, V value) const {
    sweep.field<Scheme>(field)[here] = value;
  }
  __device__ __forceinline__ void emit(int channel, V value) const {
    sweep.fields.spare[channel * sweep.grid.field_stride + here] = value;
  }
  __device__ __forceinline__ V centre(int channel) const { return sweep.centres[channel]; }

  __device__ __forceinline__ V weight(int axis, int direction) const {
    const int along = stencil::grid_axis<kAxes>(axis);
    if (::abs(shift.along[along]) < kRoom) return sweep.grid.weight[along];
    return stencil::link_weight(Scheme::kBorder, sweep.grid.weight[along],
                                voxel.along[along] + shift.along[along], direction,
                                sweep.grid.size[along]);
  }
  __device__ __forceinline__ V weight_ahead(int axis) const { return weight(axis, 1); }
  __device__ __forceinline__ V weight_behind(int axis) const { return weight(axis, -1); }

  __device__ __forceinline__ bool has_neighbour(const Offset& offset) const {
    const Offset other = voxel + stencil::on_grid<kAxes>(offset);
    bool inside = voxel.along[0] < sweep.grid.size[0];
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
      inside &= other.along[axis] >= 0 && other.along[axis] < sweep.grid.size[axis];
    return inside;
  }

  /// The whole warp answers alike, so that it takes one path.
  __device__ __forceinline__ bool is_clear_of_border(const Offset& reach) const {
    const bool clear = has_neighbour(reach) &&
                       has_neighbour({{-reach.along[0], -reach.along[1], -reach.along[2]}});
    return __all_sync(__activemask(), clear) != 0;
  }

  template <bool Clear>
  __device__ __forceinline__ auto mirrored_row(int field, const Offset& along_axes) const {
    const Offset offset = stencil::on_grid<kAxes>(along_axes);
    const float* values = sweep.field<Scheme>(field) + here + offset.along[0];
#pragma unroll
    for (int axis = kAxes == 3 ? 1 : 2; axis < 3; ++axis) {
      const int i = voxel.along[axis], d = offset.along[axis];
      values += (Clear ? d : stencil::mirror(i + d, sweep.grid.size[axis]) - i) * stride(axis);
    }
    return [values, x = voxel.along[0] + offset.along[0], length = sweep.grid.size[0]](int dx) {
      return __ldg(values + (Clear ? dx : stencil::mirror(x + dx, length) - x));
    };
  }

  __device__ __forceinline__ V link_to(const Offset& along_axes) const {
    const Offset offset = stencil::on_grid<kAxes>(along_axes);
    return __int_as_float(static_cast<int>(offset.along[0] + offset.along[1] * stride(1) +
                                           offset.along[2] * stride(2)));
  }

  __device__ __forceinline__ V follow(int field, V link) const {
    return sweep.field<Scheme>(field)[here + __float_as_int(link)];
  }
};

/// The voxels that one thread visits: a run of planes at one x and y.
template <class Scheme>
struct Column {
  static constexpr bool kIsFlat = Scheme::kAxes == 2;

  const stencil::Sweep& sweep;
  int x, y;
  stencil::Span planes;
  /// Of the voxel in the first plane.
  Index start;

  /// It is empty from column `end` on.
  __device__ __forceinline__ Column(const SweepArguments& arguments, int end)
      : sweep(arguments.sweep) {
    const stencil::Grid& grid = sweep.grid;
    unsigned block[3], frame = blockIdx.x;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      block[axis] = frame % arguments.blocks[axis];
      frame /= arguments.blocks[axis];
    }
    x = block[0] * kSweepColumns + threadIdx.x;
    y = kIsFlat ? 0 : grid.rows.first + block[1] * kSweepRows + threadIdx.y;
    const int first = grid.planes.first +
                      (kIsFlat ? block[2] * kSweepRows + threadIdx.y : block[2]) * arguments.run;
    planes = {first,
              x < end && y < grid.rows.end ? min(first + arguments.run, grid.planes.end) : first};
    start = frame * grid.frame_stride() + first * grid.plane_stride() + Index{y} * grid.pitch + x;
  }

  __device__ __forceinline__ bool has_room(int room) const {
    const auto fits = [&](int axis, int first, int end) {
      return first >= room && end + room <= sweep.grid.size[axis];
    };
    return fits(0, x, x + 1) && (kIsFlat || fits(1, y, y + 1)) && fits(2, planes.first, planes.end);
  }

  template <int kRoom = 0, class Visit>
  __device__ __forceinline__ void visit(Visit visit) const {
    SweepAt<Scheme, kRoom> at{sweep, {{x, y, planes.first}}, {}, start};
#pragma unroll 1
    for (int& z = at.voxel.along[2]; z < planes.end; ++z, at.here += at.stride(2)) visit(at);
  }
};

template <class Scheme>
__device__ __forceinline__ const auto& coefficients_of(const SweepArguments& arguments) {
  return *reinterpret_cast<const typename Scheme::Coefficients*>(arguments.coefficients.bytes);
}

template <class Scheme, class Stage>
__global__ __launch_bounds__(kSweepColumns* kSweepRows) void sweep(
    const __grid_constant__ SweepArguments arguments) {
  Column<Scheme>(arguments, arguments.sweep.grid.pitch).visit([&](const auto& at) {
    Stage::apply(at, coefficients_of<Scheme>(arguments));
  });
}

}  // namespace quell::gpu
