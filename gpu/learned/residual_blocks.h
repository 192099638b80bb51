#pragma once

#include "gpu/learned/kernels.h"

// A residual block of kBlockChannels as one kernel, so that its hidden values never reach memory.
// All its weights stay in shared memory, which takes more of it than a desktop GPU has. A pass is
// cut into columns that are marched along, and each team of four warps takes an equal share of all
// their steps.
namespace quell::gpu::layers {

constexpr int kResidualThreads = 2 * kTeamThreads;
constexpr int kCellGroups = kBlockChannels / kGroup;
/// In units of 16 bytes, as all sizes below: 16 inputs by all outputs, and one tap of a kernel.
constexpr int kMatrix = 2 * kBlockChannels, kTap = kCellGroups / 2 * kMatrix;

/// Two kernels of 3 × 3. A column is a strip of a plane, and a step is a row. One team makes the
/// hidden rows, and the other takes them up.
struct PlanarBlock {
  static constexpr int kWeights = 18 * kTap;
  /// Of a row's cells: those that are computed, kept and read.
  static constexpr int kCells = 64, kKept = kCells - 2, kRead = kCells + 2;
  static constexpr int kRow = kCellGroups * kRead, kInputRows = 4, kHiddenRows = 2;
  static constexpr int kSharedBytes = (kWeights + (kInputRows + kHiddenRows) * kRow) * 16;
};

/// A kernel of 3 × 3, then one of three taps along z. A column is a rectangle of cells, and a step
/// is a slice. Each team has columns of its own, and holds their hidden slices in its registers.
struct FactoredBlock {
  static constexpr int kWeights = 12 * kTap;
  static constexpr int kWidth = 16, kRowsOfWarp = 2, kHeight = 4 * kRowsOfWarp;
  static constexpr int kArea = (kWidth + 2) * (kHeight + 2), kSlice = kCellGroups * kArea;
  static constexpr int kSharedBytes = (kWeights + 2 * 2 * kSlice) * 16;
};

struct ResidualArguments {
  learned::Pass pass;
  std::uint16_t* scratch = nullptr;
  /// Both layers', as LayerArguments has them. FactoredBlock's hidden channels are in plain order.
  const std::uint16_t* weights = nullptr;
  const float* biases = nullptr;
  /// Columns along x, and in all.
  int across = 0, columns = 0;
};

/// These take ResidualArguments.
const void* planar_block_kernel();
const void* factored_block_kernel();

}  // namespace quell::gpu::layers
