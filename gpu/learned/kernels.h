#pragma once

#include <cstdint>

#include "core/learned/schedule.h"

// The network's layers as matrix products on tensor cores, in half precision with float sums.
// A tensor's plane holds sheets of 32 channels one after another, each as rows of cells. Eight
// threads hold a sheet of two cells' sums, which are then one line of the cache.
namespace quell::gpu::layers {

/// The channels that one thread moves at once, and the groups in a cell of a sheet.
constexpr int kGroup = 8, kSheetGroups = 4;
/// A task is so many channels of a square of cells.
constexpr int kBlockSide = 16, kBlockChannels = 64;
/// The rows of the square that one warp computes, and the threads that share a task.
constexpr int kWarpRows = 4, kTeamThreads = kBlockSide / kWarpRows * 32;
/// On one multiprocessor, so that one's products hide the other's waits.
constexpr int kResidentTeams = 2, kMostThreads = kResidentTeams * kTeamThreads;
/// A block of the first and last kernels, in cells, and the rows that it takes at once. A cell has
/// four threads.
constexpr int kCellColumns = 32, kCellRows = 8, kRowsOfThreads = 2;

/// A task takes its inputs in stages, for kernels of 3 × 3 or for the others.
template <int Width>
struct Staging {
  static constexpr int kGroups = Width == 3 ? 2 : 4;
  /// Each takes 16 channels at one x of the kernel, and all its y.
  static constexpr int kSteps = Width == 3 ? 3 : 2;
  static constexpr int kSide = kBlockSide + Width - 1;
  /// In units of 16 bytes.
  static constexpr int kRow = kSide * kGroups, kInputs = kSide * kRow;
  static constexpr int kWeights = kSteps * Width * 2 * kBlockChannels;
  /// As many as Turing's 64 KB hold.
  static constexpr int kInFlight = Width == 3 ? 2 : 3;

  static constexpr int shared_bytes(int teams, int stages_of_weights) {
    return (teams * kInFlight * kInputs + stages_of_weights * kWeights) * 16;
  }
};

/// The channel that a column of a block's product stands for. The order gives each thread whole
/// groups to write.
constexpr int channel_of_column(int column) {
  return column / 32 * 32 + column % 8 / 2 * 8 + column / 8 % 4 * 2 + column % 2;
}

struct LayerArguments {
  learned::Layer layer;
  learned::Pass pass;
  std::uint16_t* scratch = nullptr;
  /// By block of channels, stage, step, y of the kernel, group, column and channel.
  const std::uint16_t* weights = nullptr;
  /// Null for a layer that has none.
  const float* biases = nullptr;
  /// How many blocks of kBlockChannels, tasks in all, and stages in a task.
  int channel_blocks = 0, tasks = 0, stages = 0;
  /// The weights of all stages stay in shared memory; they are most of what a task would load. The
  /// blocks must then be a multiple of `channel_blocks`. Without it, a block is one team.
  bool keeps_weights = false;
};

struct VoxelArguments {
  learned::Volume volume;
  learned::Pass pass;
  std::uint16_t* scratch = nullptr;
  /// The last layer's, by pixel and channel.
  const std::uint16_t* weights = nullptr;
};

/// Takes LayerArguments.
const void* layer_kernel(int width);
/// These take VoxelArguments, and a thread for each pixel.
const void* describe_kernel();
const void* subtract_kernel();

}  // namespace quell::gpu::layers
