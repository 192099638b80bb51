#pragma once

#include <vector>

#include "core/stencil/wavefront.h"

namespace quell::cpu {

/// A wavefront, and the rings of scratch planes that hold the versions of its fields. Plane z of a
/// version lies in slot z + shift, modulo the length of its ring.
struct Pass {
  struct Ring {
    int first_slot = 0, length = 0, shift = 0;
  };

  stencil::Wavefront wavefront;
  int depth;
  /// For each version. One that takes over the planes which another has done with shares its ring.
  std::vector<Ring> rings;
  int slot_count = 0;

  Pass(const stencil::Footprint& footprint, int levels);

  static int deepest(const stencil::Footprint& footprint);
  /// A loaded field that no stage reads, such as a guide, stays in memory.
  bool loads(int field) const { return wavefront.versions[field].lifetime >= 0; }
};

}  // namespace quell::cpu
