#include "cpu/executor.h"

#include <atomic>
#include <map>

#include "core/base/host_memory.h"
#include "cpu/filters.h"
#include "cpu/march.h"
#include "cpu/parallel.h"
#include "cpu/split_rows.h"

namespace quell::cpu {
namespace {

using stencil::PackedCoefficients;
using stencil::SweepArguments;
using stencil::Tally;

const std::vector<MakeFilter*> kFilters{
#define QUELL_FILTER(name) make_##name,
#include "core/methods/filters.def"
#undef QUELL_FILTER
};

/// The share of a sweep or a transfer that a thread takes at once.
constexpr int kBlockVoxels = 1 << 14;
/// Fields larger than this will have left the caches by the next pass.
constexpr Index kStreamingBytes = Index{24} << 20;

Index scratch_floats_per_thread(const Pass& pass, const Tiling& tiling) {
  return kWidestVector + tiling.scratch_floats(pass);
}

/// The rows of a frame that a sweep covers, in blocks. They depend on the grid alone, so sums over
/// them repeat exactly.
class Blocks {
 public:
  explicit Blocks(const stencil::Grid& grid)
      : first_(grid.planes.first * grid.size[1] + grid.rows.first),
        spacing_(grid.size[1]),
        stretches_(grid.rows.length() == spacing_ ? 1 : grid.planes.length()),
        stretch_rows_(grid.rows.length() * (grid.planes.length() / stretches_)),
        block_rows_(std::max(kBlockVoxels / grid.pitch, 1)) {}

  Index count() const { return Index{stretches_} * per_stretch(); }
  stencil::Span rows_of(int block) const {
    const int start = first_ + block / per_stretch() * spacing_,
              done = block % per_stretch() * block_rows_;
    return {start + done, start + std::min(done + block_rows_, stretch_rows_)};
  }

 private:
  int per_stretch() const { return divide_up(stretch_rows_, block_rows_); }

  /// A stretch is a contiguous range of rows: part of one plane, or several whole planes.
  int first_, spacing_, stretches_, stretch_rows_, block_rows_;
};

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(const FieldLayout& layout, const InstructionSet& instructions, const Machine& machine)
      : layout_(layout),
        grid_(layout.grid),
        instructions_(instructions),
        kernels_(layout.program.is_filter
                     ? Kernels{}
                     : instructions.methods[layout.program.method](layout.program.variant)),
        machine_(machine),
        memory_(allocate_host(layout.bytes())) {
    // Sweeps read a little beyond a field.
    auto* floats = reinterpret_cast<float*>(memory_.get());
    const Index gap = grid_.field_stride - grid_.frames * grid_.frame_stride();
    std::fill_n(floats, FieldLayout::kGap, 0.0F);
    for (int field = 1; field <= layout.program.field_count(); ++field)
      std::fill_n(floats + layout.field_offset(field) - gap, gap, 0.0F);
    for (int axis = 0; axis < 3; ++axis)
      links_[axis] = {tabulate_weights(axis, 1), tabulate_weights(axis, -1)};
    if (layout.program.footprint != nullptr)
      depth_ = best_depth(*layout.program.footprint, grid_, machine);
  }

  float* memory() override { return reinterpret_cast<float*>(memory_.get()); }

  Index upload(const SampleRun& run, const std::byte* samples) override {
    return for_each_stretch(run, [&](Index done, float* values, Index count, bool ends_row) {
      if (ends_row) std::fill_n(values + count, grid_.pitch - grid_.size[0], 0.0F);
      return instructions_.decode(samples + done * size_of(run.dtype), run.dtype, run.scaling,
                                  values, count);
    });
  }

  Index download(const SampleRun& run, std::byte* samples) override {
    return for_each_stretch(
        run, [&](Index done, const float* values, Index count, bool /*ends_row*/) {
          return instructions_.encode(values, run.scaling, samples + done * size_of(run.dtype),
                                      run.dtype, count);
        });
  }

  void clear() override {
    constexpr Index kShare = Index{1} << 19;
    const Index count = layout_.bytes() / Index{sizeof(float)};
    parallel_for(divide_up(count, kShare), machine_.threads, [&](Index block, int /*thread*/) {
      if (stop_.stop_requested()) return;
      std::fill_n(memory() + block * kShare, std::min(kShare, count - block * kShare), 0.0F);
    });
  }

  void slide(Index from, Index count) override {
    // Floats that lie `from` apart replace each other in turn, so one thread takes them all.
    const Index lanes = divide_up<Index>(std::min(from, count), kBlockVoxels);
    parallel_for(lanes * layout_.program.field_count(), machine_.threads,
                 [&](Index item, int /*thread*/) {
                   if (stop_.stop_requested()) return;
                   float* field = memory() + layout_.field_offset(static_cast<int>(item / lanes));
                   const Index first = item % lanes * kBlockVoxels,
                               length = std::min<Index>(kBlockVoxels, from - first);
                   for (Index at = first; at < count; at += from)
                     std::copy_n(field + from + at, std::min(length, count - at), field + at);
                 });
  }

  void sweep(int kind, const SweepArguments& sweep,
             const PackedCoefficients& coefficients) override {
    for_each_block(sweep, coefficients,
                   [&](Index /*block*/, const RowsTask& task) { kernels_.sweeps[kind](task); });
  }

  std::vector<Tally<double>> measure(const SweepArguments& sweep,
                                     const PackedCoefficients& coefficients) override {
    std::vector<Tally<double>> blocks(Blocks(sweep.grid).count() * grid_.frames),
        frames(grid_.frames);
    for_each_block(sweep, coefficients, [&](Index block, const RowsTask& task) {
      blocks[block] = kernels_.measure(task);
    });
    for (Index block = 0; block < std::ssize(blocks); ++block)
      frames[block / Blocks(sweep.grid).count()].absorb(blocks[block]);
    return frames;
  }

  int pass_depth(int remaining) const override {
    return divide_up(remaining, divide_up(remaining, depth_));
  }

  void march(const stencil::Grid& grid, const stencil::Fields& fields,
             std::span<const PackedCoefficients> levels) override {
    const stencil::Footprint& footprint = *layout_.program.footprint;
    const auto depth = static_cast<int>(levels.size());
    const Pass& pass = passes_.try_emplace(depth, footprint, depth).first->second;
    const auto [entry, is_new] = tilings_.try_emplace({depth, grid.planes.length()});
    Tiling& tiling = entry->second;
    if (is_new) tiling = best_tiling(footprint, pass, grid, machine_);
    const Index share = scratch_floats_per_thread(pass, tiling);
    if (share > scratch_share_) {
      scratch_.reset();
      scratch_ = allocate_host(share * machine_.threads * Index{sizeof(float)});
      scratch_share_ = share;
    }
    const RowCopies& copies = splits_rows(footprint) ? instructions_.split : instructions_.whole;
    const March march{footprint,   pass,
                      tiling,      grid,
                      fields,      links_,
                      levels,      kernels_,
                      copies.load, layout_.bytes() > kStreamingBytes ? copies.stream : copies.store,
                      stop_};
    parallel_for(
        tiling.tiles_per_frame() * grid_.frames, machine_.threads, [&](Index tile, int thread) {
          if (stop_.stop_requested()) return;
          const FlushSubnormals flush;
          march_tile(
              march, tile,
              reinterpret_cast<float*>(scratch_.get()) + thread * scratch_share_ + kWidestVector);
        });
  }

  Filter make_filter(const Problem& problem) override {
    return kFilters[layout_.program.method](problem, instructions_.name, machine_.threads);
  }

  void wait() override {}
  void heed(const std::stop_token& stop) override { stop_ = stop; }

 private:
  const float* tabulate_weights(int axis, int direction) {
    constexpr int kSlack = 2 * kWidestVector;
    const int length = grid_.size[axis];
    std::vector<float>& weights = weights_.emplace_back(length + 3 * kSlack);
    for (int i = 0; i < length; ++i) {
      weights[kSlack + i] =
          stencil::link_weight(layout_.program.border, grid_.weight[axis], i, direction, length);
    }
    return &weights[kSlack];
  }

  /// Sums `work(samples before, values, count, whether they end a row)` over the run's rows.
  template <class Work>
  Index for_each_stretch(const SampleRun& run, Work work) const {
    constexpr Index kShare = Index{4} * kBlockVoxels;
    std::atomic<Index> total = 0;
    parallel_for(divide_up(run.count, kShare), machine_.threads, [&](Index block, int /*thread*/) {
      const Index end = std::min((block + 1) * kShare, run.count), length = grid_.size[0];
      Index sum = 0;
      for (Index done = block * kShare; done < end;) {
        const Index row = (run.first + done) / length, x = (run.first + done) % length;
        const Index count = std::min(length - x, end - done);
        sum += work(done, run.field + row * grid_.pitch + x, count, x + count == length);
        done += count;
      }
      total += sum;
    });
    return total;
  }

  template <class Work>
  void for_each_block(const SweepArguments& sweep, const PackedCoefficients& coefficients,
                      Work work) const {
    const Blocks blocks(sweep.grid);
    parallel_for(blocks.count() * grid_.frames, machine_.threads, [&](Index block, int /*thread*/) {
      if (stop_.stop_requested()) return;
      const auto frame_start = static_cast<int>(block / blocks.count()) * grid_.rows_per_frame();
      const auto [first, end] = blocks.rows_of(static_cast<int>(block % blocks.count()));
      const FlushSubnormals flush;
      work(block, RowsTask{&sweep, &coefficients, links_, frame_start + first, frame_start + end});
    });
  }

  FieldLayout layout_;
  stencil::Grid grid_;
  const InstructionSet& instructions_;
  Kernels kernels_;
  Machine machine_;
  std::stop_token stop_;
  HostBytes memory_, scratch_;
  Index scratch_share_ = 0;
  std::vector<std::vector<float>> weights_;
  Links links_[3];
  int depth_ = 1;
  std::map<int, Pass> passes_;
  /// By depth and planes.
  std::map<std::pair<int, int>, Tiling> tilings_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const FieldLayout& layout,
                                        const InstructionSet& instructions,
                                        const Machine& machine) {
  return std::make_unique<CpuExecutor>(layout, instructions, machine);
}

Index executor_bytes(const FieldLayout& layout, const Machine& machine) {
  const stencil::Footprint* footprint = layout.program.footprint;
  if (footprint == nullptr) return layout.bytes() + layout.program.cpu_scratch_bytes;
  const Pass pass(*footprint, best_depth(*footprint, layout.grid, machine));
  const Index share =
      scratch_floats_per_thread(pass, best_tiling(*footprint, pass, layout.grid, machine));
  return layout.bytes() + share * machine.threads * Index{sizeof(float)};
}

}  // namespace quell::cpu
