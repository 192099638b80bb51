#include "gpu/learned/groups.cuh"
#include "gpu/learned/residual_blocks.h"

namespace quell::gpu::layers {
namespace {

using learned::Pass;
using learned::Span;

/// Calls `march(column, its steps)` for share `number` of `count`. `along` is a whole column.
/// Neighbouring columns go in step, and so find each other's margins in the cache. Those that do
/// not fill a last round are cut into equal shares.
template <class March>
__device__ __forceinline__ void for_each_column(int columns, Span along, int number, int count,
                                                March march) {
  const int length = along.length(), whole = columns / count * count;
  const Index rest = Index{columns - whole} * length;
  const auto end = static_cast<int>(rest * (number + 1) / count);
  auto step = static_cast<int>(rest * number / count);
  for (int next = number; next < whole || step < end; next += count) {
    int column = next;
    Span steps = along;
    if (next >= whole) {
      column = whole + step / length;
      steps.first += step % length;
      steps.end = min(along.end, steps.first + end - step);
      step += steps.length();
    }
    march(column, steps);
  }
}

class PlanarMarch {
 public:
  using Shape = PlanarBlock;

  __device__ __forceinline__ PlanarMarch(const ResidualArguments& arguments, int column, Span rows)
      : pass_(arguments.pass),
        rows_(rows),
        left_(pass_.work.along[0].first + column % arguments.across * Shape::kKept) {
    const int z = pass_.work.along[2].first + column / arguments.across;
    input_ = plane_of(arguments.scratch, pass_.input, z);
    output_ = plane_of(arguments.scratch, pass_.output, z);
  }

  /// At the step of row y, this team adds input row y to the three hidden rows around it.
  __device__ __forceinline__ void make_hidden(const float* all_biases) {
    Biases biases;
    Groups::load_biases(biases, all_biases);
    int offsets[kCopies];
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      const int x = left_ - 2 + copied_cell(i);
      offsets[i] =
          pass_.readable.along[0].holds(x) ? place_in(pass_.input, copied_group(i), x, 0) : -1;
    }
    const int first = rows_.first - 2;
    for (int y = first; y < first + Shape::kInputRows - 1; ++y) load(y, offsets);
    Sums sums[3]{};
    for_each_row(first, [&](int y, int oldest) {
      await_stages<Shape::kInputRows - 2>();
      synchronise_block();
      begin_row(sums, oldest, biases, input_row(y), shared_memory());
      load(y + Shape::kInputRows - 1, offsets);
      await_sums(sums);
      uint4* const hidden = hidden_row(y - 1);
      const bool has_row = pass_.readable.along[1].holds(y - 1);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const bool exists = has_row && pass_.readable.along[0].holds(left_ - 1 + cell(i));
        hidden[place(cell(i), Groups::number(i))] =
            exists ? Groups::hidden(sums[oldest], i) : uint4{};
      }
      return y <= rows_.end;
    });
    synchronise_block();
  }

  /// It follows by a step, and writes a row while the other team multiplies.
  __device__ __forceinline__ void take_hidden() {
    constexpr Biases kZeros{};
    int offsets[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int x = left_ + cell(i);
      const bool is_kept = cell(i) < Shape::kKept && x < pass_.work.along[0].end;
      offsets[i] = is_kept ? place_in(pass_.input, Groups::number(i), x, 0) : -1;
    }
    Sums sums[3]{};
    for (int step = 0; step < 4; ++step) synchronise_block();
    for_each_row(rows_.first - 1, [&](int y, int oldest) {
      const auto for_each_group = [&](auto visit) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          if (y > rows_.first && offsets[i] >= 0)
            visit(i, offsets[i] + place_in(pass_.input, 0, 0, y - 1));
        }
      };
      uint4 states[4]{};
      for_each_group([&](int i, int at) { states[i] = input_[at]; });
      begin_row(sums, oldest, kZeros, hidden_row(y), shared_memory() + Shape::kWeights / 2);
      await_sums(sums);
      if (y < rows_.end) synchronise_block();
      for_each_group(
          [&](int i, int at) { output_[at] = Groups::added(sums[oldest], i, states[i]); });
      return y < rows_.end;
    });
  }

 private:
  static constexpr int kCopies = divide_up(Shape::kRow, kTeamThreads);

  /// In a row of shared memory.
  __device__ __forceinline__ static int place(int x, int group) {
    return group / kSheetGroups * Shape::kRead * kSheetGroups +
           swizzled<kSheetGroups>(x, group % kSheetGroups);
  }
  /// What this thread's copy `i` of a row is of.
  __device__ __forceinline__ static int copied_cell(int i) {
    return (threadIdx.x + i * kTeamThreads) / kSheetGroups % Shape::kRead;
  }
  __device__ __forceinline__ static int copied_group(int i) {
    return (threadIdx.x + i * kTeamThreads) / kSheetGroups / Shape::kRead * kSheetGroups +
           threadIdx.x % kSheetGroups;
  }
  __device__ __forceinline__ static int first_cell() { return thread_in_team() / 32 * 16; }
  __device__ __forceinline__ static int cell(int i) { return first_cell() + Groups::cell(i); }
  __device__ __forceinline__ static uint4* input_row(unsigned y) {
    return shared_memory() + Shape::kWeights + y % Shape::kInputRows * Shape::kRow;
  }
  __device__ __forceinline__ static uint4* hidden_row(unsigned y) {
    return input_row(0) + (Shape::kInputRows + y % Shape::kHiddenRows) * Shape::kRow;
  }

  __device__ __forceinline__ void load(int y, const int (&offsets)[kCopies]) const {
    if (y < rows_.end + 2) {
      const bool has_row = pass_.readable.along[1].holds(y);
      const uint4* row = input_ + place_in(pass_.input, 0, 0, has_row ? y : 0);
#pragma unroll
      for (int i = 0; i < kCopies; ++i) {
        const int number = threadIdx.x + i * kTeamThreads;
        if ((i + 1) * kTeamThreads <= Shape::kRow || number < Shape::kRow)
          begin_copy(input_row(y) + place(copied_cell(i), copied_group(i)),
                     row + max(offsets[i], 0), has_row && offsets[i] >= 0);
      }
    }
    end_stage();
  }

  /// Calls `step(y, which of three rows' sums it finishes)` until that returns false. The sums take
  /// turns, since moving them between registers would hold up the products.
  template <class Step>
  __device__ __forceinline__ static void for_each_row(int y, Step step) {
    while (step(y, 0) && step(y + 1, 1) && step(y + 2, 2)) y += 3;
  }

  /// Begins to add a row to the sums of the row before it, of its own and of the next.
  __device__ __forceinline__ static void begin_row(Sums (&sums)[3], int oldest,
                                                   const Biases& biases, const uint4* row,
                                                   const uint4* weights) {
    start(sums[(oldest + 2) % 3], biases);
    pin(sums);
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int stage = 0; stage < kCellGroups / 2; ++stage) {
      Fragment cells[3];
#pragma unroll
      for (int x = 0; x < 3; ++x)
        load_fragment(cells[x], row + place(0, stage / 2 * kSheetGroups) +
                                    swizzled<kSheetGroups>(first_cell() + lane % 16 + x,
                                                           stage % 2 * 2 + lane / 16));
      begin_products();
#pragma unroll
      for (int i = 0; i < 9; ++i)
        add_product(sums[(oldest + 2 - i % 3) % 3], cells[i / 3], weights, 9 * stage + i);
    }
    end_products();
  }

  const Pass& pass_;
  Span rows_;
  int left_;
  const uint4* input_;
  uint4* output_;
};

__global__ __launch_bounds__(kResidualThreads, 1) void planar_block(
    const __grid_constant__ ResidualArguments arguments) {
  copy_all_weights(shared_memory(), reinterpret_cast<const uint4*>(arguments.weights),
                   PlanarBlock::kWeights);
  const auto each = [&](auto role) {
    for_each_column(arguments.columns, arguments.pass.work.along[1], blockIdx.x, gridDim.x,
                    [&](int column, Span rows) { role(PlanarMarch(arguments, column, rows)); });
  };
  if (team() == 0) {
    each([&](PlanarMarch march) { march.make_hidden(arguments.biases); });
  } else {
    each([](PlanarMarch march) { march.take_hidden(); });
  }
}

class FactoredMarch {
 public:
  using Shape = FactoredBlock;
  static constexpr int kRows = Shape::kRowsOfWarp, kStages = kCellGroups / 2;
  /// A slice's hidden values, as the second layer multiplies them.
  using Hidden = Fragment[kStages][kRows];

  __device__ __forceinline__ FactoredMarch(const ResidualArguments& arguments, int column)
      : arguments_(arguments),
        pass_(arguments.pass),
        left_(pass_.work.along[0].first + column % arguments.across * Shape::kWidth),
        top_(pass_.work.along[1].first + column / arguments.across * Shape::kHeight) {
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      const int cell = (thread_in_team() + i * kTeamThreads) / kSheetGroups;
      const int x = left_ - 1 + cell % kPitch, y = top_ - 1 + cell / kPitch;
      const bool exists = pass_.readable.along[0].holds(x) && pass_.readable.along[1].holds(y);
      const int group =
          swizzled<kSheetGroups>(cell % kPitch, threadIdx.x % kSheetGroups) % kSheetGroups;
      offsets_[i] = exists ? place_in(pass_.input, group, x, y) : -1;
    }
  }

  /// `slot` is the half of the team's shared memory that no warp can still be reading.
  __device__ __forceinline__ void run(Span slices, int& slot) {
    Hidden hidden[3]{};
    load(slices.first - 1, slot);
    for (int z = slices.first - 1; z <= slices.end; ++z, slot ^= 1) {
      await_stages<0>();
      synchronise_team();
      if (z < slices.end) load(z + 1, slot ^ 1);
#pragma unroll
      for (int i = 0; i < 2 * kStages * kRows * 4; ++i) {
        const int age = i / (kStages * kRows * 4), stage = i / (kRows * 4) % kStages;
        hidden[age][stage][i / 4 % kRows][i % 4] = hidden[age + 1][stage][i / 4 % kRows][i % 4];
      }
      make_hidden(hidden[2], slice_in(slot), pass_.readable.along[2].holds(z));
      if (z > slices.first) take_hidden(hidden, z - 1);
    }
  }

 private:
  static constexpr int kPitch = Shape::kWidth + 2, kCellsAtOnce = kTeamThreads / kSheetGroups,
                       kCopies = divide_up(Shape::kArea, kCellsAtOnce);

  __device__ __forceinline__ static uint4* slice_in(int slot) {
    return shared_memory() + Shape::kWeights + (2 * team() + slot) * Shape::kSlice;
  }

  __device__ __forceinline__ void load(int z, int slot) const {
    const bool has_slice = pass_.readable.along[2].holds(z);
    const uint4* from = plane_of(arguments_.scratch, pass_.input, has_slice ? z : 0);
    const int cell = thread_in_team() / kSheetGroups;
    // A thread keeps its place in shared memory, and takes the group that belongs there.
    uint4* to = slice_in(slot) + thread_in_team();
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      if ((i + 1) * kCellsAtOnce > Shape::kArea && cell + i * kCellsAtOnce >= Shape::kArea) break;
#pragma unroll
      for (int group = 0; group < kCellGroups; group += kSheetGroups) {
        begin_copy(to + group * Shape::kArea + i * kTeamThreads,
                   from + (place_in(pass_.input, group, 0, 0) + max(offsets_[i], 0)),
                   has_slice && offsets_[i] >= 0);
      }
    }
    end_stage();
  }

  __device__ __forceinline__ void make_hidden(Hidden& hidden, const uint4* slice,
                                              bool exists) const {
    const int lane = threadIdx.x % 32;
    Biases biases;
#pragma unroll
    for (int i = 0; i < 16; ++i)
      biases[i / 2][i % 2] = exists ? arguments_.biases[i / 2 * 8 + lane % 4 * 2 + i % 2] : 0;
    Sums sums[kRows];
#pragma unroll
    for (Sums& row : sums) start(row, biases);
    pin(sums);
    const uint4* rows = slice + thread_in_team() / 32 * kRows * kPitch * kSheetGroups;
#pragma unroll
    for (int step = 0; step < 3 * kStages; ++step) {
      const uint4* own = rows + step / 6 * kSheetGroups * Shape::kArea +
                         swizzled<kSheetGroups>(lane % 16 + step % 3, step / 3 % 2 * 2 + lane / 16);
      Fragment cells[kRows + 2];
#pragma unroll
      for (int r = 0; r < kRows + 2; ++r) load_fragment(cells[r], own + r * kPitch * kSheetGroups);
      multiply<3>(sums, cells, shared_memory(), 3 * step);
      end_products();
      // This frees the registers of the step before.
      await_products<1>();
    }
    await_sums(sums);
#pragma unroll
    for (int i = 0; i < kRows * kStages * 4; ++i) {
      const int row = i / (kStages * 4), pair = i % (kStages * 4);
      const float* two = &sums[row][pair / 2][pair % 2 * 2];
      hidden[pair / 4][row][pair % 4] = rectified(two[0], two[1]);
    }
  }

  __device__ __forceinline__ void take_hidden(const Hidden (&hidden)[3], int z) const {
    const uint4* input = plane_of(arguments_.scratch, pass_.input, z);
    uint4* output = plane_of(arguments_.scratch, pass_.output, z);
    const auto for_each_group = [&](auto visit) {
#pragma unroll
      for (int i = 0; i < 4 * kRows; ++i) {
        const int x = left_ + Groups::cell(i % 4), y = top_ + thread_in_team() / 32 * kRows + i / 4;
        if (x < pass_.work.along[0].end && y < pass_.work.along[1].end)
          visit(i, place_in(pass_.input, Groups::number(i % 4), x, y));
      }
    };
    uint4 states[4 * kRows]{};
    for_each_group([&](int i, int at) { states[i] = input[at]; });
    Sums sums[kRows]{};
    pin(sums);
#pragma unroll
    for (int i = 0; i < 3 * kStages; ++i) {
      multiply<1>(sums, hidden[i / kStages][i % kStages], shared_memory(), 9 * kStages + i);
    }
    end_products();
    await_sums(sums);
    for_each_group(
        [&](int i, int at) { output[at] = Groups::added(sums[i / 4], i % 4, states[i]); });
  }

  const ResidualArguments& arguments_;
  const Pass& pass_;
  int left_, top_;
  /// Of the cells that this thread loads, or −1.
  int offsets_[kCopies];
};

__global__ __launch_bounds__(kResidualThreads, 1) void factored_block(
    const __grid_constant__ ResidualArguments arguments) {
  copy_all_weights(shared_memory(), reinterpret_cast<const uint4*>(arguments.weights),
                   FactoredBlock::kWeights);
  int slot = 0;
  for_each_column(
      arguments.columns, arguments.pass.work.along[2], 2 * blockIdx.x + team(), 2 * gridDim.x,
      [&](int column, Span slices) { FactoredMarch(arguments, column).run(slices, slot); });
}

}  // namespace

const void* planar_block_kernel() { return reinterpret_cast<const void*>(&planar_block); }
const void* factored_block_kernel() { return reinterpret_cast<const void*>(&factored_block); }

}  // namespace quell::gpu::layers
