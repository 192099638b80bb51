#include "cpu/march.h"

#include <xmmintrin.h>

#include <algorithm>
#include <limits>

#include "cpu/fusion.h"
#include "cpu/split_rows.h"

namespace quell::cpu {
namespace {

using stencil::Margin;
using stencil::Span;
using stencil::Wavefront;

/// The scratch plane behind each load, tap, write and store. All move on by one slot at each step.
class Cursors {
 public:
  int add(int begin, int length, int plane, int z) {
    at_.push_back(begin + (z % length + length) % length * plane);
    begins_.push_back(begin);
    ends_.push_back(begin + length * plane);
    return static_cast<int>(at_.size()) - 1;
  }

  void step(int plane) {
    const std::size_t count = at_.size();
    int* __restrict at = at_.data();
    const int *begins = begins_.data(), *ends = ends_.data();
    for (std::size_t i = 0; i < count; ++i) {
      const int begin = begins[i];
      at[i] = at[i] + plane == ends[i] ? begin : at[i] + plane;
    }
  }

  int count() const { return static_cast<int>(at_.size()); }
  const int* from(int number) const { return &at_[number]; }

 private:
  std::vector<int> at_, begins_, ends_;
};

class TileMarch {
 public:
  TileMarch(const March& march, Index number, float* scratch)
      : march_(march), wavefront_(march.pass.wavefront), grid_(march.grid), scratch_(scratch) {
    for (int axis = 0; axis < 3; ++axis) {
      const Span all = axis == 2 ? grid_.planes : Span{0, length(axis)};
      const int first = all.first + static_cast<int>(number % march.tiling.counts[axis]) *
                                        march.tiling.kept[axis];
      kept_[axis] = {first, std::min(first + march.tiling.kept[axis], all.end)};
      loaded_[axis] = widened(wavefront_.halo, axis);
      number /= march.tiling.counts[axis];
    }
    frame_start_ = number * grid_.frame_stride();
    width_ = round_up(loaded_[0].length(), runs_in_row(march.footprint) * kWidestVector);
    lead_ = grid_.weight[1] > 0 ? march.tiling.pitch : 0;
    plan_loads();
    plan_stages();
    plan_loops();
    plan_stores();
    plan_prefetches();
  }

  void run() {
    // Values beyond the image are weighted by 0, but must not make a NaN, even under a square root.
    std::fill(scratch_ - kWidestVector, scratch_ + march_.tiling.scratch_floats(march_.pass), 1.0F);
    for (int z = loaded_[2].first;
         z < kept_[2].end + wavefront_.lag && !march_.stop.stop_requested(); ++z) {
      if (loaded_[2].holds(z)) load(z);
      const float* upcoming =
          march_.fields.constants + offset_in_field(loaded_, std::min(z + 1, loaded_[2].end - 1));
      for (const Loop& loop : loops_) compute(loop, z, upcoming);
      store(z);
      cursors_.step(march_.tiling.plane);
    }
    _mm_sfence();
  }

 private:
  struct Copy {
    float* field;
    int cursor, lag;
  };

  struct Stage {
    int number, cursor, lag;
    Span planes;
  };

  /// Fused stages, and the steps at which all of them are on planes clear of the border.
  struct Loop {
    Span stages, inner_steps;
  };

  int length(int axis) const { return axis == 0 ? grid_.pitch : grid_.size[axis]; }

  Span widened(const Margin& margin, int axis) const {
    return {std::max(kept_[axis].first - margin.before[axis], 0),
            std::min(kept_[axis].end + margin.after[axis], length(axis))};
  }

  /// Follows the plane of a version that is `lag` behind the one being loaded.
  int follow(int version, int lag) {
    const Pass::Ring& ring = march_.pass.rings[version];
    const int plane = march_.tiling.plane;
    return cursors_.add(lead_ + ring.first_slot * plane, ring.length, plane,
                        loaded_[2].first - lag + ring.shift);
  }

  void plan_loads() {
    const int constants = march_.footprint.counts.constants;
    for (int field = 0; field < wavefront_.loaded_count; ++field) {
      if (!march_.pass.loads(field)) continue;
      float* values = field < constants
                          ? march_.fields.constants + field * grid_.field_stride
                          : march_.fields.state + (field - constants) * grid_.field_stride;
      loads_.push_back({values, follow(field, 0), 0});
    }
  }

  /// Laid out as a scratch row is.
  Links links_along_x() {
    const Links own = march_.links[0].from(loaded_[0].first);
    if (!splits_rows(march_.footprint)) return own;
    const Index pitch = march_.tiling.pitch;
    split_links_.resize(2 * pitch);
    for (int x = 0; x < width_; ++x) {
      split_links_[split_place(x, pitch)] = own.ahead[x];
      split_links_[pitch + split_place(x, pitch)] = own.behind[x];
    }
    return {split_links_.data(), &split_links_[pitch]};
  }

  void plan_stages() {
    const Links along_x = links_along_x();
    const Span inner_columns{loaded_[0].first == 0 ? 1 : 0,
                             std::min(width_, grid_.size[0] - 1 - loaded_[0].first)};
    for (int number = 0; number < wavefront_.operation_count; ++number) {
      const Wavefront::Operation& operation = wavefront_.operations[number];
      const stencil::StageFootprint& stage = march_.footprint.stages[operation.stage];
      const Span rows = widened(operation.margin, 1);
      stages_.push_back(
          {operation.stage, cursors_.count(), operation.lag, widened(operation.margin, 2)});
      tasks_.push_back({.scratch = scratch_,
                        .rows = {rows.first - loaded_[1].first, rows.end - loaded_[1].first},
                        .pitch = march_.tiling.pitch,
                        .width = width_,
                        .inner_columns = inner_columns,
                        .weights = std::to_array(grid_.weight),
                        .links = {along_x, march_.links[1].from(loaded_[1].first)},
                        .records_previous = march_.fields.previous != nullptr &&
                                            operation.level == march_.pass.depth - 1,
                        .coefficients = &march_.levels[operation.level]});
      for (int i = 0; i < stage.tap_count; ++i)
        follow(operation.source[stage.taps[i].field], operation.lag - stage.taps[i].dz);
      for (int i = 0; i < stage.write_count; ++i)
        follow(operation.target[stage.writes[i].field], operation.lag);
    }
  }

  void plan_loops() {
    for (int first = 0; first < std::ssize(stages_); first = loops_.back().stages.end) {
      Loop loop{{first, first + fused_with(march_.footprint, stages_[first].number).length()},
                {0, std::numeric_limits<int>::max()}};
      Span& rows = tasks_[first].rows;
      for (int i = first; i < loop.stages.end; ++i) {
        const auto& [number, cursor, lag, planes] = stages_[i];
        loop.inner_steps = {
            std::max(loop.inner_steps.first, std::max(planes.first, 1) + lag),
            std::min(loop.inner_steps.end, std::min(planes.end, grid_.size[2] - 1) + lag)};
        rows = {std::min(rows.first, tasks_[i].rows.first), std::max(rows.end, tasks_[i].rows.end)};
      }
      loops_.push_back(loop);
    }
  }

  void plan_stores() {
    for (int number = 0; number < wavefront_.version_count; ++number) {
      const Wavefront::Version& version = wavefront_.versions[number];
      if (!version.stored) continue;
      float* values =
          version.field < wavefront_.loaded_count
              ? march_.fields.spare +
                    (version.field - march_.footprint.counts.constants) * grid_.field_stride
              : march_.fields.previous;
      if (values != nullptr) stores_.push_back({values, follow(number, version.lag), version.lag});
    }
  }

  /// Spreads the cache lines of one load over the stages' rows.
  void plan_prefetches() {
    for (const Copy& copy : loads_) {
      for (Index row = 0; row < loaded_[1].length(); ++row) {
        for (int x = 0; x <= width_; x += kWidestVector) {
          lines_.push_back(copy.field - march_.fields.constants + row * grid_.pitch +
                           std::min(x, width_ - 1));
        }
      }
    }
    int rows = 0;
    for (const Loop& loop : loops_) rows += tasks_[loop.stages.first].rows.length();
    const int per_row = divide_up(static_cast<int>(lines_.size()), rows);
    lines_.resize(Index{per_row} * rows, lines_.back());
    const Index* next = lines_.data();
    for (const Loop& loop : loops_) {
      PlaneTask& task = tasks_[loop.stages.first];
      task.lines = next;
      task.lines_per_row = per_row;
      next += Index{per_row} * task.rows.length();
    }
  }

  Index offset_in_field(const Span* box, int z) const {
    return frame_start_ + z * grid_.plane_stride() + Index{box[1].first} * grid_.pitch +
           box[0].first;
  }

  void load(int z) const {
    for (const Copy& copy : loads_) {
      march_.load({copy.field + offset_in_field(loaded_, z), scratch_ + *cursors_.from(copy.cursor),
                   grid_.pitch, march_.tiling.pitch, width_, loaded_[1].length()});
    }
  }

  /// Turns an operation's task to the plane that it has at this step.
  const PlaneTask& task_at(int operation, int step) {
    const Stage& stage = stages_[operation];
    const int z = step - stage.lag;
    PlaneTask& task = tasks_[operation];
    task.planes = cursors_.from(stage.cursor);
    task.links[2] = march_.links[2].from(z);
    task.parity = grid_.parity + loaded_[0].first + loaded_[1].first + z;
    return task;
  }

  void compute(const Loop& loop, int step, const float* upcoming) {
    const auto [first, end] = loop.stages;
    tasks_[first].upcoming = upcoming;
    if (loop.inner_steps.holds(step))
      return march_.kernels.inner_stages[stages_[first].number](task_at(first, step));
    for (int i = first; i < end; ++i) {
      const int z = step - stages_[i].lag;
      if (stages_[i].planes.holds(z)) compute_alone(stages_[i], task_at(i, step), z);
    }
  }

  void compute_alone(const Stage& stage, PlaneTask task, int z) const {
    int planes[2 * stencil::kMostFields + 8];
    if (z == 0 || z == grid_.size[2] - 1) {
      // The slot of a plane beyond the image holds some other plane.
      const stencil::StageFootprint& footprint = march_.footprint.stages[stage.number];
      std::copy_n(task.planes, footprint.tap_count + footprint.write_count, planes);
      for (int i = 0; i < footprint.tap_count; ++i) {
        if (!Span{0, grid_.size[2]}.holds(z + footprint.taps[i].dz))
          planes[i] = lead_ + march_.pass.slot_count * march_.tiling.plane;
      }
      task.planes = planes;
    }
    march_.kernels.stages[stage.number](task);
  }

  void store(int step) const {
    const int inset = (kept_[1].first - loaded_[1].first) * march_.tiling.pitch;
    for (const Copy& copy : stores_) {
      if (!kept_[2].holds(step - copy.lag)) continue;
      march_.store({scratch_ + *cursors_.from(copy.cursor) + inset,
                    copy.field + offset_in_field(kept_, step - copy.lag), march_.tiling.pitch,
                    grid_.pitch, kept_[0].length(), kept_[1].length(),
                    kept_[0].first - loaded_[0].first});
    }
  }

  const March& march_;
  const Wavefront& wavefront_;
  const stencil::Grid& grid_;
  float* scratch_;
  Span kept_[3], loaded_[3];
  Index frame_start_ = 0;
  /// Of the computed rows, and of the spare row that opens each plane.
  int width_ = 0, lead_ = 0;
  Cursors cursors_;
  std::vector<Copy> loads_, stores_;
  /// For each operation.
  std::vector<Stage> stages_;
  std::vector<PlaneTask> tasks_;
  std::vector<Loop> loops_;
  std::vector<Index> lines_;
  std::vector<float> split_links_;
};

}  // namespace

void march_tile(const March& march, Index number, float* scratch) {
  TileMarch(march, number, scratch).run();
}

}  // namespace quell::cpu
