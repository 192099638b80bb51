#pragma once

#include "core/stencil/launch.h"

// How voxels enter and leave the network, on either device. See resources/networks/network.py.
namespace quell::learned {

using stencil::Span;

/// Along x, y and z.
struct Box {
  Span along[3];

  QUELL_SHARED bool holds(int x, int y, int z) const {
    return along[0].holds(x) && along[1].holds(y) && along[2].holds(z);
  }
};

constexpr int kPixelFeatures = 8, kCellFeatures = 4 * kPixelFeatures;
/// In sigmas: where differences are cut off, and the most that a voxel moves.
constexpr float kSteepest = 40, kLargestMove = 8;

/// What the planes along z are.
enum class Planes { unrelated, slices, colours };

/// The voxels that one run of a network reads and writes.
struct Volume {
  const float* values = nullptr;
  float* results = nullptr;
  /// Multiplies `sigma`, or is null.
  const float* map = nullptr;
  Index row_stride = 0, plane_stride = 0, map_plane_stride = 0;
  int size[3]{};
  /// Of the first voxel in the whole image.
  Index origin[3]{};
  Box wanted;
  Planes planes = Planes::unrelated;
  /// For each colour, or only the first.
  float sigma[3]{};

  QUELL_SHARED Index index(int x, int y, int z) const {
    return z * plane_stride + y * row_stride + x;
  }

  /// 0 where there is no data, as beyond the border.
  QUELL_SHARED float sigma_at(int x, int y, int z) const {
    if (!Box{{{0, size[0]}, {0, size[1]}, {0, size[2]}}}.holds(x, y, z)) return 0;
    float level = planes != Planes::colours || z == 0 ? sigma[0] : z == 1 ? sigma[1] : sigma[2];
    if (map != nullptr) level *= map[z * map_plane_stride + y * row_stride + x];
    return level > 1e-30F ? limited(level, 1e30F) : 0;
  }

  /// The slopes towards +x, +y, +z and −z, the change of sigma towards the first three, and 1 for
  /// data.
  QUELL_SHARED void describe(int x, int y, int z, float* features) const {
    describe(x, y, z, features, [this](int u, int v, int w) { return sigma_at(u, v, w); });
  }

  /// Whether sigma_at() is the same for a voxel and for its neighbours.
  QUELL_SHARED bool is_even_around(int x, int y, int z) const {
    const int reach = planes == Planes::unrelated ? 0 : 1;
    return map == nullptr && planes != Planes::colours &&
           Box{{{0, size[0] - 1}, {0, size[1] - 1}, {reach, size[2] - reach}}}.holds(x, y, z);
  }

  /// `level` gives what sigma_at() does.
  template <class Level>
  QUELL_SHARED void describe(int x, int y, int z, float* features, Level level) const {
    const float own = level(x, y, z), value = own > 0 ? values[index(x, y, z)] : 0;
    for (int link = 0; link < 4; ++link) {
      const int to_x = link == 0 ? x + 1 : x, to_y = link == 1 ? y + 1 : y;
      const int to_z = link == 2 ? z + 1 : link == 3 ? z - 1 : z;
      const float other = link < 2 || planes != Planes::unrelated ? level(to_x, to_y, to_z) : 0;
      const float scale = own + other > 0 ? 1 / (own + other) : 0;
      const bool is_linked = own > 0 && other > 0 && (link < 2 || planes == Planes::slices);
      const float step = is_linked ? values[index(to_x, to_y, to_z)] - value : 0;
      features[link] = limited(2 * step * scale, kSteepest) * 0.25F;
      if (link < 3) features[4 + link] = (other - own) * scale;
    }
    features[7] = own > 0 ? 1 : 0;
  }

  /// `noise` is in sigmas.
  QUELL_SHARED void subtract(int x, int y, int z, float noise) const {
    if (!wanted.holds(x, y, z)) return;
    const Index at = index(x, y, z);
    results[at] = values[at] - sigma_at(x, y, z) * limited(noise, kLargestMove);
  }

  QUELL_SHARED static float limited(float value, float most) {
    return value < -most ? -most : value < most ? value : most;
  }
};

}  // namespace quell::learned
