#pragma once

#include <array>
#include <functional>
#include <vector>

#include "core/learned/network.h"
#include "core/learned/volume.h"

// Cuts a volume into tiles along x and y, and marches through each along z. A layer works only on
// the cells that later layers read, and keeps only the planes that they have yet to read. Cells are
// anchored to the whole image, so no cut changes a bit of the result.
namespace quell::learned {

/// A ring of planes in the scratch memory. The order within a plane is the device's choice.
struct Tensor {
  Index offset = 0;
  int width = 0, height = 0, channels = 0, planes = 0;

  QUELL_SHARED Index plane(int z) const {
    return offset + Index{z % planes} * height * width * channels;
  }
};

/// One layer's work on some planes of a tile. Along x and y, cells count from the tile's corner.
struct Pass {
  /// In Network::layers(), or −1 for the features.
  int layer = -1;
  /// It does the next layer too, and so a whole residual block, into another tensor.
  bool is_fused = false;
  /// Cells of the layer's level.
  Box work;
  /// The input's cells that may be read. The others count as 0.
  Box readable;
  Tensor input, output;
  /// The voxel where the finest cell (0, 0, 0) begins.
  int corner[3]{};
};

/// What suits a device.
struct TileLimits {
  /// Of the scratch memory, unless the smallest tile takes more.
  Index numbers = 0;
  /// The voxels of a pass that keep the device busy.
  Index busy_voxels = 0;
  /// What each pass through a volume costs beyond its own slices. Where that is any, a pass may
  /// take from half to twice `busy_voxels`.
  double slices_wasted = 0;
};

constexpr TileLimits kCpuLimits{Index{160} << 20, 1 << 16};
constexpr TileLimits kGpuLimits{Index{1} << 30, 4 << 20, 2};

/// Is told the share of a volume that is done, and returns whether to go on.
using Proceed = std::function<bool(double done)>;

class Schedule {
 public:
  /// For volumes up to `size`, and for any part of them. With `fuses`, each residual block of the
  /// finest level is one pass.
  Schedule(const Network& network, const std::array<Index, 3>& size, const TileLimits& limits,
           bool fuses = false);

  Index scratch_numbers() const;
  void run(const Volume& volume, const std::function<void(const Pass&)>& perform,
           const Proceed& proceed) const;

 private:
  /// The features, a layer or a fused block.
  struct Stage {
    int layer = -1;
    bool is_fused = false;
    int level = 0, input_level = 0;
    std::array<int, 3> radius{};
    /// In `rings_`, or −1.
    int input = -1, output = -1;
    /// How many slices it is ahead of the result.
    int lead = 0;
  };
  struct Ring {
    int level = 0, channels = 0, planes = 0;
  };

  void plan(const std::array<Index, 3>& size, int step, Index numbers);
  void plan_rings(Index depth);
  /// For a length that one tile does not hold.
  int tiles_along(int axis, int length) const;
  /// One for each ring, and one more whose offset is the end of the last.
  std::vector<Tensor> tensors(int width, int height) const;
  /// Each stage's work on all of a tile's planes.
  std::vector<Pass> passes_for(const Box& tile, const std::array<int, 3>& extent,
                               const std::array<int, 3>& shift) const;

  const Network& network_;
  std::vector<Stage> stages_;
  std::vector<Ring> rings_;
  /// The slices of one pass.
  int step_ = 1;
  /// The largest tile with its margins, along x and y.
  std::array<int, 2> side_{};
};

}  // namespace quell::learned
