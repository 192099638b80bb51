#pragma once

#include <cuda_pipeline_primitives.h>

#include "gpu/block_fold.cuh"
#include "gpu/march_plan.h"
#include "gpu/neighbourhood.cuh"
#include "gpu/thread_tally.cuh"

namespace quell::gpu {

/// One thread's share of a march. Values beyond the tile or the image are wrong but finite, and
/// reach only the halo or meet a weight of 0.
template <class Scheme, TileShape kShape>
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
    if constexpr (kShape.measures)
      fold_block<kThreads>(tally_.total(), arguments_.tallies[arguments_.first_block + blockIdx.x]);
  }

 private:
  static constexpr stencil::Footprint kFootprint = stencil::kFootprint < Scheme,
                                      kShape.measures != 0 > ;
  static constexpr MarchPlan kPlan{kFootprint, kShape};
  static constexpr int kWidth = kShape.width, kHeight = kShape.height, kThreads = kPlan.threads(),
                       kSlots = kPlan.slot_count;
  static constexpr TileAxis kX = kPlan.x, kY = kPlan.y;
  static constexpr int kConstants = Scheme::kCounts.constants,
                       kStateEnd = kConstants + Scheme::kCounts.state,
                       kLoaded = kPlan.wavefront.loaded_count;
  static_assert(kX.step() > 0 && kY.step() > 0, "the halo fills the tile");
  using Coefficients = typename Scheme::Coefficients;
  using Line = Strip<kWidth>;
  using ThreadNeighbourhood = Neighbourhood<kPlan.field_count, kHeight, kWidth>;

  __device__ __forceinline__ static void begin_copy(Line* to, const float* from) {
#if __CUDA_ARCH__ >= 800
    // Memory serves rows this short badly, so the cache fetches the next tile's with them.
    if constexpr (sizeof(Line) == 16 && kShape.lanes * sizeof(Line) <= 128) {
      asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(
                       static_cast<unsigned>(__cvta_generic_to_shared(to))),
                   "l"(from)
                   : "memory");
      return;
    }
#endif
    __pipeline_memcpy_async(to, from, sizeof(Line));
  }

  __device__ __forceinline__ void prefetch(int z, Line* plane) const {
    constexpr int kAfter = kPlan.wavefront.halo.after[2];
    const bool is_needed = z < min(end_ + kAfter, grid_.size[2]);
    const Index offset = column_start_ + z * grid_.plane_stride();
#pragma unroll
    for (int row = 0; row < kHeight; ++row) {
      if (!is_needed || !loads_[row]) continue;
      stencil::for_constants<kLoaded>([&]<int Field>(stencil::Constant<Field>) {
        if constexpr (constexpr int kPlace = kPlan.loads[Field]; kPlace >= 0) {
          const stencil::Fields& fields = arguments_.fields;
          const float* field = Field < kConstants ? fields.constants + Field * grid_.field_stride
                               : Field < kStateEnd
                                   ? fields.state + (Field - kConstants) * grid_.field_stride
                                   : fields.previous;
          begin_copy(plane + (kPlace * kHeight + row) * kThreads,
                     field + offset + Index{row} * grid_.pitch);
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

  /// Fills one tap's part of the neighbourhood.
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

    ThreadNeighbourhood neighbourhood;
    stencil::for_constants<kFootprint.stages[kStage].tap_count>([&]<int I>(stencil::Constant<I>) {
      constexpr stencil::Tap kTap = kFootprint.stages[kStage].taps[I];
      gather<Number, kTap>(neighbourhood.sources[kTap.field][kTap.dz + 1]);
    });

    const int z = step - kLag;
    const auto& k = *reinterpret_cast<const Coefficients*>(arguments_.levels[kLevel].bytes);
    if constexpr (kStage == kFootprint.measurement) {
      measure(neighbourhood, z, k);
    } else {
      apply<kStage>(neighbourhood, z, k);
    }

    stencil::for_constants<kFootprint.stages[kStage].write_count>([&]<int I>(stencil::Constant<I>) {
      constexpr int kField = kFootprint.stages[kStage].writes[I].field;
      keep<kPlan.wavefront.operations[Number].target[kField]>(neighbourhood.results[kField], z);
    });
  }

  template <int Stage>
  __device__ __forceinline__ void apply(ThreadNeighbourhood& neighbourhood, int z,
                                        const Coefficients& k) const {
    const LineWeights<Scheme::kBorder, 1> z_weights(grid_, 2, z);
    const bool starts_odd = ((grid_.parity + y_ + z) & 1) != 0;
    stencil::for_constants<kHeight * kWidth>([&]<int I>(stencil::Constant<I>) {
      constexpr int kRow = I / kWidth, kColumn = I % kWidth;
      const PatchAt<Scheme::kAxes, ThreadNeighbourhood> at{
          neighbourhood,
          kRow,
          kColumn,
          {x_weights_.ahead[kColumn], y_weights_.ahead[kRow], z_weights.ahead[0]},
          {x_weights_.behind[kColumn], y_weights_.behind[kRow], z_weights.behind[0]},
          starts_odd != ((kRow + kColumn) % 2 == 1)};
      stencil::apply_stage<Scheme, Stage>(at, k);
    });
  }

  __device__ __forceinline__ void measure(const ThreadNeighbourhood& neighbourhood, int z,
                                          const Coefficients& k) {
    if (z < first_ || z >= end_) return;
    using Weights = PatchWeights<Scheme::kBorder, kHeight, kWidth>;
    const Weights weights{{grid_, 0, x_ - 1}, {grid_, 1, y_ - 1}, {grid_, 2, z - 1}};
    stencil::for_constants<kHeight>([&]<int Row>(stencil::Constant<Row>) {
      const auto add = [&](int column) {
        tally_.measure(
            MeasuredAt<Scheme::kAxes, ThreadNeighbourhood, Weights>{
                neighbourhood, weights, {{column + 1, Row + 1, 1}}, arguments_.centre},
            k);
      };
      const bool is_measured = stores_[Row] && (Scheme::kAxes == 2 || grid_.rows.holds(y_ + Row));
      const int columns = is_measured ? grid_.size[0] - x_ : 0;
      // With no branch between them, the voxels of a whole strip overlap in time.
      if (columns >= kWidth) {
        stencil::for_constants<kWidth>(add);
      } else if (columns > 0) {
        stencil::for_constants<kWidth - 1>([&](int column) {
          if (column < columns) add(column);
        });
      }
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
        constexpr bool kIsState = kVersion.field < kStateEnd;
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
  ThreadTally<Scheme> tally_;
};

template <class Scheme, int... kShapeMembers>
__global__ __launch_bounds__(
    TileShape{kShapeMembers...}.lanes* TileShape{kShapeMembers...}.rows,
    TileShape{kShapeMembers...}.blocks) void march(const __grid_constant__ MarchArguments
                                                       arguments) {
  constexpr TileShape kShape{kShapeMembers...};
  extern __shared__ float4 shared[];
  int tile[3];
  unsigned rest = arguments.first_block + blockIdx.x;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    tile[axis] = rest % arguments.tiles[axis];
    rest /= arguments.tiles[axis];
  }
  Marcher<Scheme, kShape>(arguments, reinterpret_cast<Strip<kShape.width>*>(shared), tile, rest)
      .run();
}

template <class Scheme, TileShape kShape>
MarchKernel march_kernel() {
  static_assert(kShape.depth <= kDeepestPass && 32 % kShape.lanes == 0 &&
                kShape.lanes * kShape.rows % 32 == 0);
  constexpr MarchPlan kPlan{stencil::kFootprint < Scheme, kShape.measures != 0 >, kShape};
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
             kShape.prefetch, kShape.unroll, kShape.blocks, kShape.measures>);
  return kernel;
}

}  // namespace quell::gpu
