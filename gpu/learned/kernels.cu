#include "gpu/learned/groups.cuh"
#include "gpu/learned/kernels.h"

namespace quell::gpu::layers {
namespace {

using learned::LayerKind;
using learned::Pass;
using learned::Tensor;

/// A square of cells and kBlockChannels of their outputs. Those that read the same inputs are
/// numbered together, so that they run together and find them in the cache.
struct Task {
  int block, left, top, z;

  __device__ __forceinline__ Task(const LayerArguments& arguments, unsigned number) {
    const auto take = [&number](unsigned count) {
      const unsigned digit = number % count;
      number /= count;
      return static_cast<int>(digit);
    };
    const learned::Box& work = arguments.pass.work;
    block = take(arguments.channel_blocks);
    z = work.along[2].first + take(work.along[2].length());
    left = work.along[0].first + take(divide_up(work.along[0].length(), kBlockSide)) * kBlockSide;
    top = work.along[1].first + number * kBlockSide;
  }
};

/// Teams take every so many tasks in turn. Those of one block have the same channels.
__device__ __forceinline__ int first_task() { return team() * gridDim.x + blockIdx.x; }
__device__ __forceinline__ int all_teams() { return blockDim.x / kTeamThreads * gridDim.x; }

template <int Width>
__device__ __forceinline__ uint4* shared_inputs(int owner, int slot) {
  return shared_memory() + (owner * Staging<Width>::kInFlight + slot) * Staging<Width>::kInputs;
}

template <int Width>
__device__ __forceinline__ uint4* shared_weights(int stage) {
  return shared_inputs<Width>(blockDim.x / kTeamThreads, 0) + stage * Staging<Width>::kWeights;
}

template <int Width>
__device__ __forceinline__ const uint4* weights_of(const LayerArguments& arguments, int block) {
  return reinterpret_cast<const uint4*>(arguments.weights) +
         block * arguments.stages * Staging<Width>::kWeights;
}

/// Copies the stages of a team's tasks to shared memory, one after another.
template <int Width>
class Loader {
 public:
  using Shape = Staging<Width>;

  __device__ __forceinline__ explicit Loader(const LayerArguments& arguments)
      : arguments_(arguments) {}

  __device__ __forceinline__ void load(int slot) {
    if (task_ < arguments_.tasks) {
      if (stage_ == 0) begin_task();
      if (group_ == 0) begin_tap();
      copy_inputs(shared_inputs<Width>(threadIdx.x / kTeamThreads, slot));
      if (!arguments_.keeps_weights) copy_weights(shared_weights<Width>(slot) + threadIdx.x);
      group_ += Shape::kGroups;
      if (group_ * kGroup == arguments_.layer.inputs) group_ = 0;
      if (++stage_ == arguments_.stages) {
        stage_ = 0;
        task_ += all_teams();
      }
    }
    end_stage();
  }

 private:
  /// A thread has one group of one column, in every so many rows.
  static constexpr int kRowsAtOnce = kTeamThreads / Shape::kRow;

  __device__ __forceinline__ static int own_group() { return thread_in_team() % Shape::kGroups; }
  __device__ __forceinline__ static int own_column() {
    return thread_in_team() % Shape::kRow / Shape::kGroups;
  }
  __device__ __forceinline__ static int own_row() { return thread_in_team() / Shape::kRow; }
  /// `down` reads every other cell, and the rest at its other taps.
  __device__ __forceinline__ int stride() const { return is(LayerKind::down) ? 2 : 1; }
  __device__ __forceinline__ bool is(LayerKind kind) const {
    return Width == 1 && arguments_.layer.kind == kind;
  }

  __device__ __forceinline__ void begin_task() {
    const Task task(arguments_, task_);
    weights_ = weights_of<Width>(arguments_, task.block) + threadIdx.x;
    z_ = task.z;
    tap_ = 0;
    x_ = (task.left + own_column() - Width / 2) * stride();
    y_ = (task.top + own_row() - Width / 2) * stride();
  }

  __device__ __forceinline__ void begin_tap() {
    const Pass& pass = arguments_.pass;
    const int depth = arguments_.layer.depth;
    const int z = is(LayerKind::down) ? z_ * depth + tap_ / 4
                  : is(LayerKind::up) ? z_
                                      : z_ + tap_ - depth / 2;
    has_column_ = pass.readable.along[2].holds(z) && pass.readable.along[0].holds(x_);
    inputs_ = plane_of(arguments_.scratch, pass.input, has_column_ ? z : 0);
    if (is(LayerKind::down)) inputs_ += place_in(pass.input, 0, tap_ % 2, tap_ / 2 % 2);
    ++tap_;
  }

  __device__ __forceinline__ void copy_inputs(uint4* stage) const {
    if (own_row() == kRowsAtOnce) return;
    const Pass& pass = arguments_.pass;
    uint4* to =
        stage + own_row() * Shape::kRow + swizzled<Shape::kGroups>(own_column(), own_group());
    const int first = place_in(pass.input, group_ + own_group(), x_, y_);
#pragma unroll
    for (int row = 0; row < Shape::kSide; row += kRowsAtOnce) {
      const bool exists = has_column_ && pass.readable.along[1].holds(y_ + row * stride());
      begin_copy(to + row * Shape::kRow,
                 inputs_ + (exists ? first + place_in(pass.input, 0, 0, row * stride()) : 0),
                 exists);
    }
  }

  __device__ __forceinline__ void copy_weights(uint4* to) {
#pragma unroll
    for (int i = 0; i < Shape::kWeights; i += kTeamThreads) begin_copy(to + i, weights_ + i);
    weights_ += Shape::kWeights;
  }

  const LayerArguments& arguments_;
  const uint4 *inputs_ = nullptr, *weights_ = nullptr;
  int task_ = first_task(), stage_ = 0, group_ = 0, tap_ = 0;
  /// Of this thread's first cell, and of the task.
  int x_ = 0, y_ = 0, z_ = 0;
  bool has_column_ = false;
};

/// The groups of outputs that this thread holds. Number i is group i % 4 of row i / 4.
class Outputs {
 public:
  static constexpr int kCount = 4 * kWarpRows;

  __device__ __forceinline__ Outputs(const LayerArguments& arguments, const Task& task)
      : tensor_(arguments.pass.output) {
    const Pass& pass = arguments.pass;
    const int blocks = arguments.layer.outputs / kBlockChannels, tap = task.block / blocks;
    const bool is_up = arguments.layer.kind == LayerKind::up;
    const int lane = threadIdx.x % 32;
    const int x = task.left + lane / 4, y = task.top + thread_in_team() / 32 * kWarpRows;
    const int z = is_up ? task.z * arguments.layer.depth + tap / 4 : task.z;
    stride_ = is_up ? 2 : 1;
    columns_ = pass.work.along[0].end - x;
    rows_ = pass.work.along[1].end - y;
    first_ = plane_of(arguments.scratch, tensor_, z) +
             place_in(tensor_, task.block % blocks * 8 + lane % 4, x * stride_ + tap % 2,
                      y * stride_ + tap / 2 % 2);
  }

  /// Calls `visit(i, where it lies)` for those within the pass's work.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (i % 2 * 8 < columns_ && i / 4 < rows_)
        visit(i, first_ + place_in(tensor_, i / 2 % 2 * 4, i % 2 * 8 * stride_, i / 4 * stride_));
    }
  }

 private:
  const Tensor& tensor_;
  uint4* first_;
  int stride_, columns_, rows_;
};

/// Teams stay resident and take task after task, so that they can keep their weights, and so that
/// a task's first loads overlap the work on the one before.
template <int Width>
__global__ __launch_bounds__(kMostThreads,
                             1) void convolve(const __grid_constant__ LayerArguments arguments) {
  using Shape = Staging<Width>;
  const int lane = threadIdx.x % 32;
  const int first_row = thread_in_team() / 32 * kWarpRows;
  const bool adds = arguments.layer.adds();

  Loader<Width> loader(arguments);
#pragma unroll 1
  for (int slot = 0; slot < Shape::kInFlight - 1; ++slot) loader.load(slot);
  if (arguments.keeps_weights) {
    copy_all_weights(shared_weights<Width>(0),
                     weights_of<Width>(arguments, blockIdx.x % arguments.channel_blocks),
                     arguments.stages * Shape::kWeights);
  }
  int slot = 0;
  for (int number = first_task(); number < arguments.tasks; number += all_teams()) {
    const Task task(arguments, number);
    const Outputs outputs(arguments, task);
    Sums sums[kWarpRows];
    Biases biases;
    Groups::load_biases(biases, arguments.biases != nullptr
                                    ? arguments.biases + task.block * kBlockChannels
                                    : nullptr);
#pragma unroll
    for (Sums& row : sums) start(row, biases);
    // The state is asked for now, and added at the end.
    if (adds) outputs.for_each([&](int /*i*/, uint4* group) { prefetch(group); });

    for (int stage = 0; stage < arguments.stages; ++stage, slot = (slot + 1) % Shape::kInFlight) {
      await_stages<Shape::kInFlight - 2>();
      if (!arguments.keeps_weights) publish_weights();
      synchronise_team();
      const uint4* inputs = shared_inputs<Width>(threadIdx.x / kTeamThreads, slot);
      const uint4* weights = shared_weights<Width>(arguments.keeps_weights ? stage : slot);
#pragma unroll
      for (int step = 0; step < Shape::kSteps; ++step) {
        const int first =
            first_row * Shape::kRow + (Width == 3 ? swizzled<2>(lane % 16 + step, lane / 16)
                                                  : swizzled<4>(lane % 16, lane / 16 + 2 * step));
        Fragment cells[kWarpRows + Width - 1];
#pragma unroll
        for (int r = 0; r < kWarpRows + Width - 1; ++r)
          load_fragment(cells[r], inputs + first + r * Shape::kRow);
        multiply<Width>(sums, cells, weights, step * Width);
        // Behind the first products, so that the tensor cores do not wait for it.
        if (step == 0) loader.load((slot + Shape::kInFlight - 1) % Shape::kInFlight);
      }
      end_products();
      await_sums(sums);
    }

    if (adds) {
      uint4 states[Outputs::kCount]{};
      outputs.for_each([&](int i, uint4* group) { states[i] = *group; });
      outputs.for_each(
          [&](int i, uint4* group) { *group = Groups::added(sums[i / 4], i % 4, states[i]); });
    } else if (arguments.layer.kind == LayerKind::inner) {
      outputs.for_each([&](int i, uint4* group) { *group = Groups::hidden(sums[i / 4], i % 4); });
    } else {
      outputs.for_each([&](int i, uint4* group) { *group = Groups::plain(sums[i / 4], i % 4); });
    }
  }
}

constexpr int kPixelThreads = 4 * kCellColumns * kRowsOfThreads;

/// This thread's cell, and its voxel there.
struct Pixel {
  int number = threadIdx.x, x, y, z, voxel[3];
  bool exists;

  __device__ __forceinline__ Pixel(const Pass& pass, int row)
      : x(pass.work.along[0].first + blockIdx.y * kCellColumns + threadIdx.y),
        y(pass.work.along[1].first + blockIdx.z * kCellRows + threadIdx.z + row),
        z(pass.work.along[2].first + blockIdx.x),
        voxel{pass.corner[0] + 2 * x + number % 2, pass.corner[1] + 2 * y + number / 2,
              pass.corner[2] + z},
        exists(pass.work.holds(x, y, z)) {}
};

__global__ __launch_bounds__(kPixelThreads) void describe(
    const __grid_constant__ VoxelArguments arguments) {
  const learned::Volume& volume = arguments.volume;
  const Tensor& tensor = arguments.pass.output;
  uint4* const plane = plane_of(arguments.scratch, tensor, Pixel(arguments.pass, 0).z);
#pragma unroll
  for (int row = 0; row < kCellRows; row += kRowsOfThreads) {
    const Pixel pixel(arguments.pass, row);
    if (!pixel.exists) return;
    const auto [x, y, z] = pixel.voxel;
    float features[learned::kPixelFeatures];
    if (volume.is_even_around(x, y, z)) {
      volume.describe(x, y, z, features,
                      [level = volume.sigma_at(x, y, z)](int, int, int) { return level; });
    } else {
      volume.describe(x, y, z, features);
    }
    plane[place_in(tensor, pixel.number, pixel.x, pixel.y)] = narrowed(features);
  }
}

/// A warp's eight cells are half the rows of a product, whose even columns are their pixels.
__global__ __launch_bounds__(kPixelThreads) void subtract(
    const __grid_constant__ VoxelArguments arguments) {
  const Tensor& tensor = arguments.pass.input;
  const uint4* const plane = plane_of(arguments.scratch, tensor, Pixel(arguments.pass, 0).z);
  uint4 weights[2];
#pragma unroll
  for (int sheet = 0; sheet < 2; ++sheet) {
    weights[sheet] = reinterpret_cast<const uint4*>(
        arguments.weights)[threadIdx.y % 8 / 2 * 8 + sheet * kSheetGroups + threadIdx.x];
  }
  constexpr int kTurns = kCellRows / kRowsOfThreads;
  uint4 states[kTurns][2]{};
#pragma unroll
  for (int i = 0; i < 2 * kTurns; ++i) {
    const Pixel pixel(arguments.pass, i / 2 * kRowsOfThreads);
    if (pixel.exists)
      states[i / 2][i % 2] =
          plane[place_in(tensor, i % 2 * kSheetGroups + pixel.number, pixel.x, pixel.y)];
  }
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    float noise[4]{};
#pragma unroll
    for (int sheet = 0; sheet < 2; ++sheet) {
      const uint4 state = states[turn][sheet];
      multiply_eight(noise, {state.x, 0, state.y, 0}, weights[sheet].x, weights[sheet].y);
      multiply_eight(noise, {state.z, 0, state.w, 0}, weights[sheet].z, weights[sheet].w);
    }
    const Pixel pixel(arguments.pass, turn * kRowsOfThreads);
    if (pixel.exists)
      arguments.volume.subtract(pixel.voxel[0], pixel.voxel[1], pixel.voxel[2], noise[0]);
  }
}

}  // namespace

const void* layer_kernel(int width) {
  return reinterpret_cast<const void*>(width == 3 ? &convolve<3> : &convolve<1>);
}
const void* describe_kernel() { return reinterpret_cast<const void*>(&describe); }
const void* subtract_kernel() { return reinterpret_cast<const void*>(&subtract); }

}  // namespace quell::gpu::layers
