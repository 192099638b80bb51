#include "core/learned/schedule.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace quell::learned {
namespace {

/// Tiles begin on pairs of the coarsest cells, since the CPU computes cells in pairs.
constexpr int kAnchor = 16;
/// The core of the smallest tile.
constexpr int kLeastCore = 2 * kAnchor;
/// A volume's tiles hold dozens of planes, so they are seldom wider than this.
constexpr Index kVolumeSide = 640;

/// What each cut between tiles costs, as measured on a GPU.
constexpr double kReachesWasted = 1.5;
/// More slices in a pass would gain too little for their memory.
constexpr int kThickEnough = 32;

/// The origin may lie anywhere between two anchors.
Index padded(Index length) { return round_up<Index>(length + kAnchor - 1, kAnchor); }

Span overlap(Span a, Span b) { return {std::max(a.first, b.first), std::min(a.end, b.end)}; }

/// How much is done of `count` parts, within part `number`.
double share(std::size_t number, double within, std::size_t count) {
  return (static_cast<double>(number) + within) / static_cast<double>(count);
}

int margin_of(const Network& network) { return round_up(network.reach(0), kAnchor); }

}  // namespace

Schedule::Schedule(const Network& network, const std::array<Index, 3>& size,
                   const TileLimits& limits, bool fuses)
    : network_(network), stages_(1) {
  for (int number = 0; const Layer& layer : network.layers()) {
    if (fuses && layer.level == 0 && layer.kind == LayerKind::outer) {
      stages_.back().is_fused = true;
    } else {
      stages_.push_back({.layer = number,
                         .level = layer.level,
                         .input_level = layer.level - (layer.kind == LayerKind::down ? 1 : 0)});
    }
    for (int axis = 0; axis < 3; ++axis) stages_.back().radius[axis] += layer.radius(axis);
    ++number;
  }
  int needed = 0;
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) {
    const int cell = network.cell(stage->level, 2);
    stage->lead = round_up(needed, cell);
    needed = stage->lead + stage->radius[2] * cell;
  }

  const Index cell = network.coarsest_cell(2);
  Index area = padded(size[0]) * padded(size[1]);
  if (network.axes() == 3) area = std::min(area, kVolumeSide * kVolumeSide);
  const auto step_for = [&](Index voxels) {
    return static_cast<int>(round_up(std::clamp<Index>(voxels / area, 1, size[2]), cell));
  };
  int best = step_for(limits.busy_voxels);
  if (network.axes() == 3 && limits.slices_wasted > 0) {
    // Thick passes waste less at their ends, but leave room for smaller tiles.
    const int thickest = std::max(best, std::min(step_for(2 * limits.busy_voxels), kThickEnough));
    double least = INFINITY;
    for (int step = step_for(limits.busy_voxels / 2); step <= thickest;
         step += static_cast<int>(cell)) {
      plan(size, step, limits.numbers);
      double cost = 1 + limits.slices_wasted / step;
      for (const int axis : {0, 1}) {
        const auto length = static_cast<int>(size[axis]);
        const int cuts = padded(length) <= side_[axis] ? 0 : tiles_along(axis, length) - 1;
        cost *= length + kReachesWasted * network.reach(axis) * cuts;
      }
      if (cost < least) std::tie(best, least) = std::pair(step, cost);
    }
  }
  plan(size, best, limits.numbers);
}

void Schedule::plan(const std::array<Index, 3>& size, int step, Index numbers) {
  step_ = step;
  // The origin may lie anywhere in its cell.
  const Index cell = network_.coarsest_cell(2);
  plan_rings(round_up(size[2] + cell - 1, cell));

  const Index squares = numbers / tensors(kAnchor, kAnchor).back().offset;
  const Index least = kLeastCore + 2 * margin_of(network_);
  const auto fitted = [&](int axis, Index count) {
    return static_cast<int>(std::min(padded(size[axis]), std::max(count * kAnchor, least)));
  };
  // Square, unless one of the volume's sides leaves more room for the other.
  side_[1] = fitted(1, static_cast<Index>(std::sqrt(squares)));
  side_[0] = fitted(0, squares / (side_[1] / kAnchor));
  side_[1] = fitted(1, squares / (side_[0] / kAnchor));
}

int Schedule::tiles_along(int axis, int length) const {
  return divide_up(length, side_[axis] - 2 * margin_of(network_));
}

void Schedule::plan_rings(Index depth) {
  rings_.clear();
  const auto add = [this](int level, int channels) {
    rings_.push_back({level, channels});
    return static_cast<int>(rings_.size()) - 1;
  };
  std::vector<int> states;
  // Blocks that carry no plane over to the next pass share their level's hidden ring.
  std::vector<int> shared(stages_.size(), -1);
  stages_[0].output = add(0, kCellFeatures);
  for (size_t i = 1; i < stages_.size(); ++i) {
    Stage& stage = stages_[i];
    const Layer& layer = network_.layers()[stage.layer];
    stage.input = stages_[i - 1].output;
    if (layer.kind == LayerKind::entry || layer.kind == LayerKind::down)
      states.push_back(add(layer.level, layer.outputs));
    if (layer.kind == LayerKind::up) states.pop_back();
    if (layer.kind == LayerKind::inner) {
      int& hidden = shared[layer.level];
      if (hidden < 0 || network_.axes() == 3) hidden = add(layer.level, layer.outputs);
      stage.output = hidden;
      // A fused block's neighbours still read the old state, so the new one lies elsewhere.
      if (stage.is_fused) std::swap(hidden, states.back());
    } else if (layer.kind != LayerKind::exit) {
      stage.output = states.back();
    }
  }
  for (int number = 0; number < std::ssize(rings_); ++number) {
    const int cell = network_.cell(rings_[number].level, 2);
    Span leads{stages_[0].lead, 0};
    for (const Stage& stage : stages_) {
      if (stage.output == number) leads.end = std::max(leads.end, stage.lead);
      if (stage.input == number)
        leads.first = std::min(leads.first, stage.lead - stage.radius[2] * cell);
    }
    rings_[number].planes = static_cast<int>(std::min<Index>(step_ + leads.length(), depth) / cell);
  }
}

std::vector<Tensor> Schedule::tensors(int width, int height) const {
  std::vector<Tensor> all;
  all.reserve(rings_.size() + 1);
  Index offset = 0;
  for (const auto& [level, channels, planes] : rings_) {
    const int cell = network_.cell(level, 0);
    all.push_back({offset, width / cell, height / cell, channels, planes});
    offset += Index{width / cell} * (height / cell) * channels * planes;
  }
  all.push_back({offset});
  return all;
}

Index Schedule::scratch_numbers() const { return tensors(side_[0], side_[1]).back().offset; }

void Schedule::run(const Volume& volume, const std::function<void(const Pass&)>& perform,
                   const Proceed& proceed) const {
  // From here on, voxels count from the last anchor before the volume.
  std::array<int, 3> shift{}, extent{};
  Box wanted;
  for (int a = 0; a < 3; ++a) {
    const int cell = network_.coarsest_cell(a);
    shift[a] = static_cast<int>(volume.origin[a] % (a < 2 ? kAnchor : cell));
    extent[a] = round_up(shift[a] + volume.size[a], cell);
    wanted.along[a] = {volume.wanted.along[a].first + shift[a],
                       volume.wanted.along[a].end + shift[a]};
    if (wanted.along[a].length() <= 0) return;
  }
  const auto cores = [&](int axis) {
    const Span all = wanted.along[axis];
    if (extent[axis] <= side_[axis]) return std::vector{all};
    const int first = all.first / kAnchor * kAnchor, length = all.end - first;
    const int count = tiles_along(axis, length);
    const int core = round_up(divide_up(length, count), kAnchor);
    std::vector<Span> spans;
    for (int at = first; at < all.end; at += core) spans.push_back(overlap({at, at + core}, all));
    return spans;
  };
  const std::vector<Span> across = cores(0), down = cores(1);
  const std::size_t tiles = across.size() * down.size();
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    const std::vector<Pass> passes =
        passes_for({{across[tile % across.size()], down[tile / across.size()], wanted.along[2]}},
                   extent, shift);
    const int cell = network_.coarsest_cell(2);
    const int first = passes[0].work.along[2].first / cell * cell - round_up(stages_[0].lead, cell);
    const int steps = divide_up(wanted.along[2].end - first, step_);
    for (int step = 0; step < steps; ++step) {
      for (std::size_t i = 0; i < passes.size(); ++i) {
        const int thickness = network_.cell(stages_[i].level, 2);
        const int from = first + step * step_ + stages_[i].lead;
        Pass pass = passes[i];
        Span& planes = pass.work.along[2];
        planes = overlap(planes, {from / thickness, (from + step_) / thickness});
        if (planes.length() <= 0) continue;
        if (!proceed(share(tile, share(step, share(i, 0, passes.size()), steps), tiles))) return;
        perform(pass);
      }
    }
  }
}

std::vector<Pass> Schedule::passes_for(const Box& tile, const std::array<int, 3>& extent,
                                       const std::array<int, 3>& shift) const {
  // Backwards from the result: the voxels that each stage must cover, and those that it reads.
  const int count = static_cast<int>(stages_.size());
  std::vector<Pass> passes(count);
  Box needed = tile;
  for (int i = count - 1; i >= 0; --i) {
    for (int a = 0; a < 3; ++a) {
      const int cell = network_.cell(stages_[i].level, a), radius = stages_[i].radius[a] * cell;
      const Span work{needed.along[a].first / cell * cell, round_up(needed.along[a].end, cell)};
      passes[i].work.along[a] = work;
      needed.along[a] = overlap({work.first - radius, work.end + radius}, {0, extent[a]});
    }
    passes[i].readable = needed;
  }

  const std::array<int, 3> start{needed.along[0].first / kAnchor * kAnchor,
                                 needed.along[1].first / kAnchor * kAnchor, 0};
  const auto length = [&](int a) { return round_up(needed.along[a].end - start[a], kAnchor); };
  const std::vector<Tensor> all = tensors(length(0), length(1));
  const auto in_cells = [&](Box& box, int level) {
    for (int a = 0; a < 3; ++a) {
      const int cell = network_.cell(level, a);
      box.along[a] = {(box.along[a].first - start[a]) / cell, (box.along[a].end - start[a]) / cell};
    }
  };
  for (int i = 0; i < count; ++i) {
    Pass& pass = passes[i];
    pass.layer = stages_[i].layer;
    pass.is_fused = stages_[i].is_fused;
    in_cells(pass.work, stages_[i].level);
    in_cells(pass.readable, stages_[i].input_level);
    if (stages_[i].input >= 0) pass.input = all[stages_[i].input];
    if (stages_[i].output >= 0) pass.output = all[stages_[i].output];
    for (int a = 0; a < 3; ++a) pass.corner[a] = start[a] - shift[a];
  }
  return passes;
}

}  // namespace quell::learned
