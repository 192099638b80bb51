#pragma once

#include <algorithm>

#include "core/stencil/footprint.h"

namespace quell::stencil {

/// How far a box reaches beyond the voxels that are kept, on each side of each axis.
struct Margin {
  int before[3]{}, after[3]{};
  bool needed = false;

  constexpr void cover(const Margin& other, const Offset& offset = {}) {
    if (!other.needed) return;
    for (int a = 0; a < 3; ++a) {
      before[a] = std::max(before[a], other.before[a] - offset.along[a]);
      after[a] = std::max(after[a], other.after[a] + offset.along[a]);
    }
    needed = true;
  }
};

/// Several iterations in one pass along z. At each step of the march one plane is loaded, and every
/// stage of every iteration in flight works on a plane that trails it by a fixed lag. A measurement
/// may come last, even after no iterations.
struct Wavefront {
  static constexpr int kMostOperations = 48, kMostVersions = 320;

  /// One stage of one iteration, or of the measurement.
  struct Operation {
    int stage = 0, level = 0, lag = 0;
    /// Where its results matter.
    Margin margin;
    /// The version of each field that it reads, and of each that it writes.
    short source[kMostFields]{}, target[kMostFields]{};
  };

  /// A field as one operation, or the load, leaves it.
  struct Version {
    int field = 0;
    /// -1 for the load.
    int operation = -1;
    int lag = 0;
    /// For how many steps after it is made a plane is still read; -1 if never.
    int lifetime = -1;
    /// Whether it is a result of the pass.
    bool stored = false;
  };

  Operation operations[kMostOperations];
  Version versions[kMostVersions];
  int operation_count = 0, version_count = 0;
  /// The first versions are the loaded fields, in their own order.
  int loaded_count = 0;
  /// What must be loaded around the kept voxels.
  Margin halo;
  int lag = 0;

  constexpr Wavefront(const Footprint& footprint, int levels) {
    const FieldCounts& counts = footprint.counts;
    loaded_count = levels > 0 ? counts.constants + counts.state : counts.stored();
    short latest[kMostFields];
    std::fill_n(latest, kMostFields, -1);
    for (int field = 0; field < loaded_count; ++field) latest[field] = add({field});
    for (int level = 0; level < levels; ++level) {
      for (int stage = 0; stage < footprint.stage_count; ++stage) {
        lag += footprint.stages[stage].lookahead;
        append(footprint, {stage, level, lag}, latest);
      }
    }
    for (int stage = footprint.stage_count; stage <= footprint.measurement; ++stage)
      append_early(footprint, stage, std::max(levels - 1, 0), latest);
    // Only a later measurement needs the iterate before the last.
    const int stored_end = counts.stored() - (footprint.measurement >= 0 ? counts.previous : 0);
    for (int field = counts.constants; field < stored_end; ++field)
      versions[latest[field]].stored = levels > 0;
    find_margins(footprint);
  }

  /// How many steps ago the plane that `tap` reads was made.
  constexpr int age(const Operation& operation, const Tap& tap) const {
    return operation.lag - tap.dz - versions[operation.source[tap.field]].lag;
  }

 private:
  constexpr short add(const Version& version) {
    versions[version_count] = version;
    return static_cast<short>(version_count++);
  }

  /// As early as its reads allow, since each step of waiting takes registers.
  constexpr void append_early(const Footprint& footprint, int number, int level, short* latest) {
    const StageFootprint& stage = footprint.stages[number];
    int own_lag = 0;
    for (int i = 0; i < stage.tap_count; ++i)
      own_lag = std::max(own_lag, versions[latest[stage.taps[i].field]].lag + stage.taps[i].dz);
    lag = std::max(lag, own_lag);
    append(footprint, {number, level, own_lag}, latest);
  }

  constexpr void append(const Footprint& footprint, const Operation& placed, short* latest) {
    const StageFootprint& stage = footprint.stages[placed.stage];
    Operation& operation = operations[operation_count] = placed;
    for (int i = 0; i < stage.tap_count; ++i) {
      const Tap& tap = stage.taps[i];
      operation.source[tap.field] = latest[tap.field];
      int& lifetime = versions[latest[tap.field]].lifetime;
      lifetime = std::max(lifetime, age(operation, tap));
    }
    for (int i = 0; i < stage.write_count; ++i) {
      const int field = stage.writes[i].field;
      operation.target[field] = latest[field] = add({field, operation_count, lag});
    }
    ++operation_count;
  }

  constexpr void find_margins(const Footprint& footprint) {
    Margin wanted[kMostFields];
    for (int number = operation_count - 1; number >= 0; --number) {
      Operation& operation = operations[number];
      const StageFootprint& stage = footprint.stages[operation.stage];
      if (operation.stage == footprint.measurement) {
        operation.margin.needed = true;
        for (int r = 0; r < stage.read_count; ++r)
          wanted[stage.reads[r].field].cover(operation.margin, stage.reads[r].offset);
      }
      Margin written[kMostFields];
      for (int i = 0; i < stage.write_count; ++i) {
        const int field = stage.writes[i].field;
        written[i] = wanted[field];
        written[i].needed |= versions[operation.target[field]].stored;
        wanted[field] = {};
        operation.margin.cover(written[i]);
      }
      for (int i = 0; i < stage.write_count; ++i) {
        for (int r = 0; r < stage.read_count; ++r) {
          if ((stage.writes[i].sources >> r & 1U) == 0) continue;
          wanted[stage.reads[r].field].cover(written[i], stage.reads[r].offset);
        }
      }
    }
    for (const Margin& margin : wanted) halo.cover(margin);
  }
};

}  // namespace quell::stencil
