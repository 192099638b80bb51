#pragma once

#include "core/stencil/launch.h"
#include "core/stencil/wavefront.h"
#include "cpu/split_rows.h"

// Stages of one iteration share a loop over x where they can. One is bound by its loads and the
// next by its arithmetic, so together they keep more of a core busy.
namespace quell::cpu {

/// More would run out of registers for their addresses.
constexpr int kMostFused = 3;

constexpr bool reads_neighbours(const stencil::Tap& tap) {
  return tap.places != stencil::Tap::place(0, 0);
}

/// Whether `stage` reads beside the voxel in a plane that a stage from `first` on makes in the same
/// step. A shared loop would not have reached there yet.
constexpr bool must_wait(const stencil::Footprint& footprint, int first, int stage) {
  const stencil::StageFootprint& reader = footprint.stages[stage];
  for (int i = 0; i < reader.tap_count; ++i) {
    const stencil::Tap& tap = reader.taps[i];
    int age = reader.lookahead - tap.dz;
    for (int writer = stage - 1; writer >= first && age == 0 && reads_neighbours(tap); --writer) {
      const stencil::StageFootprint& other = footprint.stages[writer];
      for (int j = 0; j < other.write_count; ++j) {
        if (other.writes[j].field == tap.field) return true;
      }
      age += other.lookahead;
    }
  }
  return false;
}

/// The stages that share a loop with `stage`.
constexpr stencil::Span fused_with(const stencil::Footprint& footprint, int stage) {
  stencil::Span group{0, 1};
  for (; group.end < footprint.stage_count; ++group.end) {
    const bool is_full = (footprint.stage_count - group.end) % kMostFused == 0;
    if (!is_full && !must_wait(footprint, group.first, group.end)) continue;
    if (group.end > stage) break;
    group.first = group.end;
  }
  return group;
}

/// The planes of some stages, in the order of PlaneTask::planes.
struct PlaneList {
  static constexpr int kMostPlanes = 80;

  /// By stage: where its own begin, and how many planes it trails the first stage by.
  int starts[stencil::kMostStages]{}, lags[stencil::kMostStages]{};
  /// For each, the first in the list that is the same plane. A loop then holds fewer addresses.
  int firsts[kMostPlanes]{};
  int count = 0;

  constexpr PlaneList(const stencil::Footprint& footprint, stencil::Span stages) {
    const stencil::Wavefront wavefront(footprint, 1);
    std::pair<int, int> names[kMostPlanes];
    const auto add = [&](int version, int lag) {
      while (swept_version(footprint, wavefront, version) >= 0)
        version = swept_version(footprint, wavefront, version);
      names[count] = {version, lag};
      firsts[count] = static_cast<int>(std::ranges::find(names, names[count]) - names);
      ++count;
    };
    for (int number = stages.first; number < stages.end; ++number) {
      const stencil::StageFootprint& stage = footprint.stages[number];
      const auto& operation = wavefront.operations[number];
      starts[number] = count;
      lags[number] = operation.lag - wavefront.operations[stages.first].lag;
      for (int i = 0; i < stage.tap_count; ++i)
        add(operation.source[stage.taps[i].field], operation.lag - stage.taps[i].dz);
      for (int i = 0; i < stage.write_count; ++i)
        add(operation.target[stage.writes[i].field], operation.lag);
    }
  }
};

}  // namespace quell::cpu
