#pragma once

#include <cuda_pipeline_primitives.h>

#include "gpu/march_plan.h"

namespace quell::gpu {

/// A thread's voxels along x, moved as one.
template <int Width>
struct alignas(Width * sizeof(float)) Strip {
  float at[Width];
};

/// The weights of the links of `Count` voxels in a line.
template <stencil::Border kBorder, int Count>
struct LineWeights {
  float ahead[Count], behind[Count];

  __device__ __forceinline__ LineWeights(const stencil::Grid& grid, int axis, int first) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      ahead[i] = stencil::link_weight(kBorder, grid.weight[axis], first + i, 1, grid.size[axis]);
      behind[i] =
          kBorder == stencil::Border::closed && i > 0
              ? ahead[i - 1]
              : stencil::link_weight(kBorder, grid.weight[axis], first + i, -1, grid.size[axis]);
    }
  }
};

/// What one stage reads and writes in one thread. Only the entries that it touches take registers,
/// so long as the whole stays under 8 kB.
template <int Fields, int Height, int Width>
struct Patch {
  /// By field and dz + 1, with a rim of one voxel.
  float sources[Fields][3][Height + 2][Width + 2];
  Strip<Width> results[Fields][Height];
};

template <int Axes, class ThreadPatch>
struct PatchAt {
  using V = float;
  static constexpr int kAxes = Axes;

  ThreadPatch& patch;
  int row, column;
  float ahead[3], behind[3];
  bool is_odd;

  __device__ __forceinline__ V operator()(int field, const stencil::Offset& along_axes = {}) const {
    const stencil::Offset offset = stencil::on_grid<Axes>(along_axes);
    return patch.sources[field][offset.along[2] + 1][row + offset.along[1] + 1]
                        [column + offset.along[0] + 1];
  }
  __device__ __forceinline__ void set(int field, V value) const {
    patch.results[field][row].at[column] = value;
  }
  __device__ __forceinline__ V weight_ahead(int axis) const {
    return ahead[stencil::grid_axis<Axes>(axis)];
  }
  __device__ __forceinline__ V weight_behind(int axis) const {
    return behind[stencil::grid_axis<Axes>(axis)];
  }
  __device__ __forceinline__ V parity() const { return is_odd ? 1.0F : 0.0F; }
};

/// One thread's share of a march. Values beyond the tile or the image are wrong but finite, and
/// reach only the halo or meet a weight of 0.
template <class Scheme, Shape kShape>
class Marcher {
 public:
  __device__ __forceinline__ Marcher(const MarchArguments& arguments, Strip<kShape.width>* shared,
                                     const int (&tile)[3], int frame)
      : arguments_(arguments),
        grid_(arguments.grid),
        shared_(shared + threadIdx.y * kShape.lanes + threadIdx.x),
        x_(tile[0] * kX.step() + threadIdx.x * kWidth),
        y_(Scheme::kAxes == 3 ? tile[1] * kY.step() + threadIdx.y * kHeight : 0),
        first_(grid_.planes.first + tile[2] * arguments.run),
        end_(min(first_ + arguments.run, grid_.planes.end)),
        column_start_(frame * grid_.frame_stride() + Index{y_} * grid_.pitch + x_),
        x_weights_(grid_, 0, x_),
        y_weights_(grid_, 1, y_) {
    const auto keeps = [&](TileAxis axis, int number, int i) {
      return (i >= axis.before || tile[number] == 0) &&
             (i < axis.length - axis.after || tile[number] == arguments.tiles[number] - 1);
    };
#pragma unroll
    for (int row = 0; row < kHeight; ++row) {
      loads_[row] = x_ < grid_.pitch && y_ + row < grid_.size[1];
      stores_[row] = loads_[row] &&
                     keeps({kX.length, kX.before, kX.after}, 0, threadIdx.x * kWidth) &&
                     keeps({kY.length, kY.before, kY.after}, 1, threadIdx.y * kHeight + row);
    }
  }

  __device__ __forceinline__ void run() {
    constexpr int kBefore = kPlan.wavefront.halo.before[2], kLag = kPlan.wavefront.lag,
                  kPrefetched = kPlan.prefetched_vectors();
    constexpr int kPlane = kPrefetched / kShape.prefetch * kThreads;
    Line ones;
    for (float& one : ones.at) one = 1;
    stencil::for_constants<kSlots>([&](int slot) {
      for (Line& line : held_[slot]) line = ones;
    });
    for (int i = 0; i < kPrefetched; ++i) shared_[i * kThreads] = ones;

    const int start = max(first_ - kBefore, 0);
    for (int i = 0; i < kShape.prefetch; ++i) prefetch(start + i, shared_ + i * kPlane);
    int ring = 0;
#pragma unroll kShape.unroll
    for (int z = start; z < end_ + kLag; ++z) {
      take_prefetched(shared_ + ring);
      prefetch(z + kShape.prefetch, shared_ + ring);
      ring = ring == (kShape.prefetch - 1) * kPlane ? 0 : ring + kPlane;
      stencil::for_constants<kPlan.wavefront.operation_count>(
          [&]<int Number>(stencil::Constant<Number>) { operate<Number>(z); });
      grow_older();
    }
  }

 private:
  static constexpr MarchPlan kPlan{stencil::kFootprint<Scheme>, kShape};
  static constexpr int kWidth = kShape.width, kHeight = kShape.height, kThreads = kPlan.threads(),
                       kSlots = kPlan.slot_count;
  static constexpr TileAxis kX = kPlan.x, kY = kPlan.y;
  static constexpr int kConstants = Scheme::kCounts.constants,
                       kLoaded = kPlan.wavefront.loaded_count;
  static_assert(kX.step() > 0 && kY.step() > 0, "the halo fills the tile");
  using Line = Strip<kWidth>;

  __device__ __forceinline__ void prefetch(int z, Line* plane) const {
    constexpr int kAfter = kPlan.wavefront.halo.after[2];
    const bool is_needed = z < min(end_ + kAfter, grid_.size[2]);
    const Index offset = column_start_ + z * grid_.plane_stride();
#pragma unroll
    for (int row = 0; row < kHeight; ++row) {
      if (!is_needed || !loads_[row]) continue;
      stencil::for_constants<kLoaded>([&]<int Field>(stencil::Constant<Field>) {
        if constexpr (constexpr int kPlace = kPlan.loads[Field]; kPlace >= 0) {
          const float* field =
              Field < kConstants
                  ? arguments_.fields.constants + Field * grid_.field_stride
                  : arguments_.fields.state + (Field - kConstants) * grid_.field_stride;
          __pipeline_memcpy_async(plane + (kPlace * kHeight + row) * kThreads,
                                  field + offset + Index{row} * grid_.pitch, sizeof(Line));
        }
      });
    }
    __pipeline_commit();
  }

  /// A thread reads only what it fetched itself, so no barrier is needed.
  __device__ __forceinline__ void take_prefetched(const Line* plane) {
    __pipeline_wait_prior(kShape.prefetch - 1);
    stencil::for_constants<kLoaded>([&]<int Field>(stencil::Constant<Field>) {
      if constexpr (constexpr int kPlace = kPlan.loads[Field], kSlot = kPlan.first_slots[Field];
                    kPlace >= 0) {
#pragma unroll
        for (int row = 0; row < kHeight; ++row)
          held_[kSlot][row] = plane[(kPlace * kHeight + row) * kThreads];
      }
    });
  }

  __device__ __forceinline__ Line* buffer(int number) const {
    constexpr int kFirst = kPlan.prefetched_vectors();
    return shared_ + (kFirst + number) * kThreads;
  }

  template <int Phase>
  __device__ __forceinline__ void publish() const {
    if constexpr (kPlan.phase_count == 1) __syncthreads();
    stencil::for_constants<kPlan.exchange_count>([&]<int I>(stencil::Constant<I>) {
      constexpr MarchPlan::Exchange kExchange = kPlan.exchanges[I];
      if constexpr (kExchange.phase == Phase)
        *buffer(kExchange.buffer) = held_[kExchange.slot][kExchange.row];
    });
    __syncthreads();
  }

  /// Fills one tap's part of the patch.
  template <int Number, stencil::Tap kTap>
  __device__ __forceinline__ void gather(float (&values)[kHeight + 2][kWidth + 2]) const {
    constexpr int kSlot = kPlan.slot(Number, kTap);
    stencil::for_constants<kHeight + 2>([&]<int Place>(stencil::Constant<Place>) {
      constexpr int kRow = Place - 1;
      constexpr auto needs = [](int dx) {
        return (kRow + 1 < kHeight && kTap.reads(dx, -1)) ||
               (kRow >= 0 && kRow < kHeight && kTap.reads(dx, 0)) ||
               (kRow > 0 && kTap.reads(dx, 1));
      };
      if constexpr (needs(-1) || needs(0) || needs(1)) {
        Line line;
        if constexpr (kRow < 0) {
          constexpr int kBuffer = kPlan.buffer(Number, kTap, -1);
          line = buffer(kBuffer)[threadIdx.y > 0 ? -kShape.lanes : 0];
        } else if constexpr (kRow == kHeight) {
          constexpr int kBuffer = kPlan.buffer(Number, kTap, 1);
          line = buffer(kBuffer)[threadIdx.y + 1 < kShape.rows ? kShape.lanes : 0];
        } else {
          line = held_[kSlot][kRow];
        }
#pragma unroll
        for (int i = 0; i < kWidth; ++i) values[Place][i + 1] = line.at[i];
        if constexpr (needs(-1)) values[Place][0] = __shfl_up_sync(~0U, line.at[kWidth - 1], 1);
        if constexpr (needs(1)) values[Place][kWidth + 1] = __shfl_down_sync(~0U, line.at[0], 1);
      }
    });
  }

  template <int Number>
  __device__ __forceinline__ void operate(int step) {
    constexpr int kLag = kPlan.wavefront.operations[Number].lag,
                  kLevel = kPlan.wavefront.operations[Number].level;
    constexpr int kStage = kPlan.wavefront.operations[Number].stage, kPhase = kPlan.phases[Number];
    if constexpr (kPlan.exchange_count > 0 && kPlan.first_operations[kPhase] == Number)
      publish<kPhase>();

    Patch<kPlan.field_count, kHeight, kWidth> patch;
    stencil::for_constants<stencil::kFootprint<Scheme>.stages[kStage].tap_count>(
        [&]<int I>(stencil::Constant<I>) {
          constexpr stencil::Tap kTap = stencil::kFootprint<Scheme>.stages[kStage].taps[I];
          gather<Number, kTap>(patch.sources[kTap.field][kTap.dz + 1]);
        });

    const int z = step - kLag;
    const LineWeights<Scheme::kBorder, 1> z_weights(grid_, 2, z);
    const bool starts_odd = ((grid_.parity + y_ + z) & 1) != 0;
    const auto& k =
        *reinterpret_cast<const typename Scheme::Coefficients*>(arguments_.levels[kLevel].bytes);
    stencil::for_constants<kHeight * kWidth>([&]<int I>(stencil::Constant<I>) {
      constexpr int kRow = I / kWidth, kColumn = I % kWidth;
      const PatchAt<Scheme::kAxes, decltype(patch)> at{
          patch,
          kRow,
          kColumn,
          {x_weights_.ahead[kColumn], y_weights_.ahead[kRow], z_weights.ahead[0]},
          {x_weights_.behind[kColumn], y_weights_.behind[kRow], z_weights.behind[0]},
          starts_odd != ((kRow + kColumn) % 2 == 1)};
      stencil::StageOf<Scheme, kStage>::apply(at, k);
    });

    stencil::for_constants<stencil::kFootprint<Scheme>.stages[kStage].write_count>(
        [&]<int I>(stencil::Constant<I>) {
          constexpr int kField = stencil::kFootprint<Scheme>.stages[kStage].writes[I].field;
          keep<kPlan.wavefront.operations[Number].target[kField]>(patch.results[kField], z);
        });
  }

  template <int Version>
  __device__ __forceinline__ void keep(const Line (&lines)[kHeight], int z) {
    constexpr stencil::Wavefront::Version kVersion = kPlan.wavefront.versions[Version];
    constexpr int kSlot = kPlan.first_slots[Version];
#pragma unroll
    for (int row = 0; row < kHeight; ++row) {
      if constexpr (kVersion.lifetime >= 0) held_[kSlot][row] = lines[row];
      if constexpr (kVersion.stored) {
        constexpr bool kIsState = kVersion.field < kLoaded;
        float* field =
            kIsState ? arguments_.fields.spare + (kVersion.field - kConstants) * grid_.field_stride
                     : arguments_.fields.previous;
        if (stores_[row] && z >= first_ && z < end_ && (kIsState || field != nullptr)) {
          *reinterpret_cast<Line*>(field + column_start_ + z * grid_.plane_stride() +
                                   Index{row} * grid_.pitch) = lines[row];
        }
      }
    }
  }

  __device__ __forceinline__ void grow_older() {
    stencil::for_constants<kPlan.wavefront.version_count>(
        [&]<int Version>(stencil::Constant<Version>) {
          constexpr int kSlot = kPlan.first_slots[Version],
                        kLifetime = kPlan.wavefront.versions[Version].lifetime;
#pragma unroll
          for (int age = kLifetime; age > 0; --age) {
#pragma unroll
            for (int row = 0; row < kHeight; ++row)
              held_[kSlot + age][row] = held_[kSlot + age - 1][row];
          }
        });
  }

  const MarchArguments& arguments_;
  const stencil::Grid& grid_;
  Line* const shared_;
  const int x_, y_, first_, end_;
  const Index column_start_;
  const LineWeights<Scheme::kBorder, kWidth> x_weights_;
  const LineWeights<Scheme::kBorder, kHeight> y_weights_;
  bool loads_[kHeight], stores_[kHeight];
  Line held_[kSlots][kHeight];
};

template <class Scheme, int... kShapeMembers>
__global__ __launch_bounds__(
    Shape{kShapeMembers...}.lanes* Shape{kShapeMembers...}.rows,
    Shape{kShapeMembers...}.blocks) void march(const __grid_constant__ MarchArguments arguments) {
  constexpr Shape kShape{kShapeMembers...};
  extern __shared__ float4 shared[];
  int tile[3];
  unsigned rest = blockIdx.x;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    tile[axis] = rest % arguments.tiles[axis];
    rest /= arguments.tiles[axis];
  }
  Marcher<Scheme, kShape>(arguments, reinterpret_cast<Strip<kShape.width>*>(shared), tile, rest)
      .run();
}

template <class Scheme, Shape kShape>
MarchKernel march_kernel() {
  static_assert(kShape.depth <= kDeepestPass && 32 % kShape.lanes == 0 &&
                kShape.lanes * kShape.rows % 32 == 0);
  constexpr MarchPlan kPlan{stencil::kFootprint<Scheme>, kShape};
  constexpr MarchKernel kKernel{nullptr,
                                kShape.depth,
                                kPlan.x,
                                kPlan.y,
                                kShape.lanes,
                                kShape.rows,
                                kPlan.shared_bytes(),
                                kPlan.wavefront.halo.before[2] + kPlan.wavefront.lag};
  MarchKernel kernel = kKernel;
  // nvcc cannot launch a kernel whose template argument is a class object.
  kernel.function = reinterpret_cast<const void*>(
      &march<Scheme, kShape.depth, kShape.width, kShape.height, kShape.lanes, kShape.rows,
             kShape.prefetch, kShape.unroll, kShape.blocks>);
  return kernel;
}

}  // namespace quell::gpu
