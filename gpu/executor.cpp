#include "gpu/executor.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "gpu/filters.h"

namespace quell::gpu {
namespace {

using stencil::PackedCoefficients;
using stencil::SweepArguments;
using Tally = stencil::Tally<double>;

constexpr Kernels (*kMethods[])(const stencil::Variant&){
#define QUELL_METHOD(name) name,
#include "core/methods/table.def"
#undef QUELL_METHOD
};

const std::vector<MakeFilter*> kFilters{
#define QUELL_FILTER(name) make_##name,
#include "core/methods/filters.def"
#undef QUELL_FILTER
};

constexpr int kConvertThreads = 256;
/// Up to this size the next pass starts before a checkpoint has been read. A larger pass would gain
/// little, and cost much when a preview makes it run again.
constexpr Index kMostVoxelsAhead = Index{1} << 25;

/// A display's watchdog ends a long launch. On an H100 one that moves so many bytes, or compares so
/// many pairs of voxels in all or in one thread, takes under 10 ms.
constexpr double kBytesPerLaunch = 12e9, kPairsPerLaunch = 2.5e9, kPairsPerThread = 2e4;

/// Depends on the frame's size alone, so that sums over the blocks repeat exactly.
SweepLaunch blocks_for(const stencil::Grid& grid, int run) {
  const bool is_flat = grid.weight[1] == 0;
  return {
      .run = run,
      .blocks = {divide_up(grid.pitch, kSweepColumns), divide_up(grid.rows.length(), kSweepRows),
                 divide_up(grid.planes.length(), run * (is_flat ? kSweepRows : 1))}};
}

/// Long runs spread the cost of folding a block's tallies; short ones keep a small frame parallel.
SweepLaunch measure_blocks(const stencil::Grid& grid) {
  return blocks_for(grid, static_cast<int>(std::clamp<Index>(grid.frame_stride() >> 18, 4, 32)));
}

/// How many blocks of a march may measure one frame. On a small frame a sweep does as well.
Index most_measuring_blocks(const stencil::Grid& grid) {
  return grid.frame_stride() >= Index{1} << 21 ? grid.frame_stride() / 512 : 0;
}

/// Room for each frame's total, followed by each block's tally.
Index tally_bytes(stencil::Grid grid) {
  grid.planes = {0, grid.size[2]};
  const Index blocks =
      std::max<Index>(measure_blocks(grid).blocks_per_frame(), most_measuring_blocks(grid));
  return (blocks + 1) * grid.frames * Index{sizeof(Tally)};
}

class GpuExecutor final : public Executor {
 public:
  GpuExecutor(const FieldLayout& layout, const Device& device, Staging& staging,
              ExecutorResourcePool& resource_pool)
      : layout_(layout),
        grid_(layout.grid),
        kernels_(layout.program.is_filter
                     ? Kernels{}
                     : kMethods[layout.program.method](layout.program.variant)),
        device_(device),
        staging_(staging) {
    device.select();
    resources_ = resource_pool.borrow(device);
    memory_ = device.allocate(layout.bytes(), stream());
    tallies_ = device.allocate(tally_bytes(grid_), stream());
    plan_launches();
  }

  float* memory() override {
    return reinterpret_cast<float*>(memory_.get()) +
           (kernels_.habits.skewed ? kRowMultiple / 2 : 0);
  }

  Index upload(const SampleRun& run, const std::byte* samples) override {
    return transfer(run, samples, decode_kernel(run.dtype), [&](const Staging::Work& convert) {
      staging_.upload(samples, run.count, size_of(run.dtype), convert);
    });
  }

  Index download(const SampleRun& run, std::byte* samples) override {
    return transfer(run, samples, encode_kernel(run.dtype), [&](const Staging::Work& convert) {
      staging_.download(samples, run.count, size_of(run.dtype), convert);
    });
  }

  void clear() override {
    device_.select();
    check(cudaMemsetAsync(memory_.get(), 0, layout_.bytes(), stream()));
  }

  void slide(Index from, Index count) override {
    device_.select();
    for (int number = 0; number < layout_.program.field_count(); ++number) {
      float* field = memory() + layout_.field_offset(number);
      // A copy's two sides must not overlap.
      for (Index at = 0; at < count; at += from) {
        check(cudaMemcpyAsync(field + at, field + from + at,
                              std::min(from, count - at) * sizeof(float), cudaMemcpyDeviceToDevice,
                              stream()));
      }
    }
  }

  void sweep(int kind, const SweepArguments& sweep,
             const PackedCoefficients& coefficients) override {
    const SweepLaunch blocks = blocks_for(sweep.grid, resources_->launches.empty() ? 1 : 4);
    const double pairs = kind == stencil::kStartSweep ? pairs_in_start() : 0;
    SweepArguments share = sweep;
    share.turns = 1 + static_cast<int>(pairs / kPairsPerThread);
    for (; share.turn < share.turns; ++share.turn)
      launch_sweep(kernels_.sweeps[kind], blocks, share, coefficients, pairs / share.turns);
  }

  std::vector<Tally> measure(const SweepArguments& sweep,
                             const PackedCoefficients& coefficients) override {
    return fold(launch_measurement(sweep, coefficients))();
  }

  int pass_depth(int remaining) const override { return launch_for(remaining).kernel.depth; }

  void march(const stencil::Grid& grid, const stencil::Fields& fields,
             std::span<const PackedCoefficients> levels) override {
    device_.select();
    MarchLaunch plan = launch_for(static_cast<int>(levels.size()));
    if (grid.planes.length() != grid_.planes.length())
      plan = plan_launch(plan.kernel, kernels_.habits.longest_run, grid, device_);
    launch_march(plan, {grid, fields}, levels);
  }

  PendingTallies march_and_measure(SweepArguments sweep,
                                   std::span<const PackedCoefficients> levels) override {
    if (const auto plan = measuring_launch(static_cast<int>(levels.size()), sweep.grid))
      return fold(launch_measuring_march(*plan, sweep, levels));
    march(sweep.grid, sweep.fields, levels);
    std::swap(sweep.fields.state, sweep.fields.spare);
    return fold(launch_measurement(sweep, levels.back()));
  }

  bool runs_ahead() const override {
    return fits_result_buffer() && grid_.field_stride <= kMostVoxelsAhead;
  }

  Filter make_filter(const Problem& problem) override {
    return [this, filter = kFilters[layout_.program.method](problem, device_, stream())](
               const FilterCall& call) {
      device_.select();
      filter(call);
    };
  }

  void wait() override { check(cudaStreamSynchronize(stream())); }

 private:
  cudaStream_t stream() const { return resources_->stream.get(); }

  void plan_launches() {
    const decltype(ExecutorResources::planned) wanted{
        kernels_.measure,
        {grid_.pitch, grid_.size[1], grid_.size[2], grid_.planes.length(), grid_.frames}};
    if (wanted == resources_->planned) return;
    std::vector<MarchLaunch> launches;
    for (const MarchKernel& kernel : kernels_.marches) {
      const MarchLaunch launch = plan_launch(kernel, kernels_.habits.longest_run, grid_, device_);
      // On a small image a deep pass would spend most of its steps on planes that it does not keep.
      if (launch.run >= (kernel.depth <= 4 ? 1 : kernel.lead)) launches.push_back(launch);
    }
    resources_->launches = std::move(launches);
    resources_->measuring_launches.clear();
    for (const MarchKernel& kernel : kernels_.measuring_marches)
      resources_->measuring_launches.push_back(plan_measuring(kernel, grid_));
    resources_->planned = wanted;
  }

  const MarchLaunch& launch_for(int iterations) const {
    const auto found = std::ranges::find_if(resources_->launches, [&](const MarchLaunch& each) {
      return each.kernel.depth <= iterations;
    });
    if (found == resources_->launches.end())
      throw Error("This GPU has too little shared memory for the method.");
    return *found;
  }

  /// Planned as for one frame, so that a frame's sums do not depend on how many are solved with it.
  MarchLaunch plan_measuring(const MarchKernel& kernel, stencil::Grid grid) const {
    if (most_measuring_blocks(grid) == 0) return {};
    grid.frames = 1;
    const MarchLaunch plan = plan_launch(kernel, kernels_.habits.longest_run, grid, device_);
    return plan.blocks(grid) <= most_measuring_blocks(grid) ? plan : MarchLaunch{};
  }

  std::optional<MarchLaunch> measuring_launch(int depth, const stencil::Grid& grid) const {
    for (MarchLaunch plan : resources_->measuring_launches) {
      if (plan.run == 0 || plan.kernel.depth != depth) continue;
      if (grid.planes.length() != grid_.planes.length()) plan = plan_measuring(plan.kernel, grid);
      if (plan.run > 0) return plan;
    }
    return {};
  }

  /// Returns how many tallies it leaves for each frame.
  int launch_measurement(const SweepArguments& sweep, const PackedCoefficients& coefficients) {
    if (const auto plan = measuring_launch(0, sweep.grid))
      return launch_measuring_march(*plan, sweep, {&coefficients, 1});
    SweepLaunch blocks = measure_blocks(sweep.grid);
    blocks.tallies = block_tallies();
    launch_sweep(kernels_.measure, blocks, sweep, coefficients);
    return blocks.blocks_per_frame();
  }

  /// Returns how many tallies it leaves for each frame.
  int launch_measuring_march(const MarchLaunch& plan, const SweepArguments& sweep,
                             std::span<const PackedCoefficients> levels) {
    device_.select();
    MarchArguments arguments{sweep.grid, sweep.fields};
    arguments.centre = sweep.centres[0];
    arguments.tallies = block_tallies();
    launch_march(plan, arguments, levels);
    return static_cast<int>(plan.blocks(grid_) / grid_.frames);
  }

  Tally* block_tallies() const { return reinterpret_cast<Tally*>(tallies_.get()) + grid_.frames; }

  bool fits_result_buffer() const {
    return grid_.frames * Index{sizeof(Tally)} <= ResultBuffer::kBytes;
  }

  PendingTallies fold(int blocks_per_frame) {
    std::swap(resources_->result_buffer, resources_->other_result_buffer);
    auto* totals = reinterpret_cast<Tally*>(
        fits_result_buffer() ? resources_->result_buffer.bytes.get() : tallies_.get());
    launch(fold_kernel(), grid_.frames, {kFoldColumns, kFoldRows}, 0, stream(),
           FoldArguments{block_tallies(), blocks_per_frame, totals});
    cudaEvent_t filled = resources_->result_buffer.filled.get();
    check(cudaEventRecord(filled, stream()));
    return [this, totals, filled] {
      std::vector<Tally> frames(grid_.frames);
      if (fits_result_buffer()) {
        check(cudaEventSynchronize(filled));
        std::copy_n(totals, frames.size(), frames.begin());
      } else {
        fetch(frames.data(), totals, frames.size() * sizeof(Tally));
      }
      return frames;
    };
  }

  void launch_march(const MarchLaunch& plan, MarchArguments arguments,
                    std::span<const PackedCoefficients> levels) {
    std::ranges::copy(plan.tiles, arguments.tiles);
    arguments.run = plan.run;
    std::ranges::copy(levels, arguments.levels);
    launch_in_parts(plan.kernel.function, plan.blocks(grid_),
                    dim3(plan.kernel.lanes, plan.kernel.rows), plan.kernel.shared_bytes, arguments,
                    launches_for(arguments.grid, 0));
  }

  /// For each voxel. The start of a scheme that cannot march may compare patches within a stage's
  /// reach.
  double pairs_in_start() const {
    if (layout_.program.footprint != nullptr) return 0;
    const auto [start, stage] = layout_.program.reach;
    // Ranking a patch takes as long as comparing so many pairs.
    constexpr double kRanking = 8;
    const int axes = layout_.program.variant.axes;
    return std::pow(2 * stage + 1, axes) *
           (std::pow(2 * std::max(start - stage, 0) + 1, axes) + kRanking);
  }

  double launches_for(const stencil::Grid& grid, double pairs) const {
    const auto voxels =
        static_cast<double>(grid.frames * grid.plane_stride() * grid.planes.length());
    const double bytes = layout_.program.field_count() * double{sizeof(float)};
    return std::ceil(voxels * std::max(bytes / kBytesPerLaunch, pairs / kPairsPerLaunch));
  }

  template <class Arguments>
  void launch_in_parts(const void* kernel, Index blocks, dim3 threads, int shared_bytes,
                       Arguments arguments, double launches) {
    const Index each = round_up<Index>(
        static_cast<Index>(std::ceil(static_cast<double>(blocks) / std::max(launches, 1.0))),
        device_.info().multiprocessors);
    for (Index first = 0; first < blocks; first += each) {
      arguments.first_block = static_cast<unsigned>(first);
      launch(kernel, std::min(each, blocks - first), threads, shared_bytes, stream(), arguments);
    }
  }

  void launch_sweep(const void* kernel, SweepLaunch arguments, const SweepArguments& sweep,
                    const PackedCoefficients& coefficients, double pairs = 0) {
    device_.select();
    arguments.sweep = sweep;
    arguments.coefficients = coefficients;
    launch_in_parts(kernel, Index{arguments.blocks_per_frame()} * grid_.frames,
                    {kSweepColumns, kSweepRows}, 0, arguments, launches_for(sweep.grid, pairs));
  }

  void fetch(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream()));
    wait();
  }

  unsigned long long* losses() const {
    return reinterpret_cast<unsigned long long*>(resources_->losses.get());
  }

  /// `stage` moves samples that are not on this GPU already. Returns the losses.
  template <class Stage>
  Index transfer(const SampleRun& run, const std::byte* samples, const void* kernel, Stage stage) {
    device_.select();
    auto& count = *reinterpret_cast<unsigned long long*>(resources_->result_buffer.bytes.get());
    if (!std::exchange(resources_->losses_are_zero, false))
      check(cudaMemsetAsync(losses(), 0, sizeof count, stream()));
    if (device_.holds(samples)) {
      converter(run, kernel)({0, run.count, const_cast<std::byte*>(samples), stream()});
    } else {
      wait();
      stage(converter(run, kernel));
    }
    fetch(&count, losses(), sizeof count);
    resources_->losses_are_zero = count == 0;
    return static_cast<Index>(count);
  }

  Staging::Work converter(const SampleRun& run, const void* kernel) const {
    return [this, &run, kernel](const Staging::Chunk& chunk) {
      const Index first = run.first + chunk.first, length = grid_.size[0];
      launch(kernel, divide_up<Index>(chunk.count, kConvertThreads), kConvertThreads, 0,
             chunk.stream,
             ConvertArguments{chunk.bytes, run.field + first / length * grid_.pitch,
                              static_cast<unsigned>(first % length),
                              static_cast<unsigned>(chunk.count), static_cast<unsigned>(length),
                              static_cast<unsigned>(grid_.pitch), run.scaling, losses()});
    };
  }

  FieldLayout layout_;
  stencil::Grid grid_;
  Kernels kernels_;
  const Device& device_;
  Staging& staging_;
  /// Declared first so that it outlives the memory, which is freed on its stream.
  ExecutorResourcePool::Loan resources_;
  DeviceBytes memory_, tallies_;
};

}  // namespace

ExecutorResourcePool::Loan ExecutorResourcePool::borrow(const Device& device) {
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) {
    auto resources = std::make_unique<ExecutorResources>();
    resources->stream = make_stream();
    resources->losses = device.allocate(sizeof(unsigned long long), resources->stream.get());
    spare_.push_back(std::move(resources));
  }
  Loan loan(spare_.back().release(), {this});
  spare_.pop_back();
  return loan;
}

void ExecutorResourcePool::GiveBack::operator()(ExecutorResources* resources) const {
  const std::scoped_lock lock(resource_pool->mutex_);
  resource_pool->spare_.emplace_back(resources);
}

std::unique_ptr<Executor> make_executor(const FieldLayout& layout, const Device& device,
                                        Staging& staging, ExecutorResourcePool& resource_pool) {
  return std::make_unique<GpuExecutor>(layout, device, staging, resource_pool);
}

Index executor_bytes(const FieldLayout& layout) {
  return layout.bytes() + tally_bytes(layout.grid) + layout.program.gpu_scratch_bytes;
}

}  // namespace quell::gpu
