#include "gpu/learned/inference.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "gpu/learned/residual_blocks.h"

namespace quell::gpu {
namespace {

using learned::Layer;
using learned::LayerKind;
using learned::Pass;
using namespace layers;

/// `up` has its taps among the columns of its matrix, and the others among the stages.
int channel_blocks(const Layer& layer) {
  return layer.outputs / kBlockChannels * (layer.kind == LayerKind::up ? layer.taps() : 1);
}

int stage_channels(const Layer& layer) {
  return kGroup * (layer.width == 3 ? Staging<3>::kGroups : Staging<1>::kGroups);
}

int stages(const Layer& layer) {
  const int taps = layer.kind == LayerKind::up ? 1 : layer.width == 3 ? layer.depth : layer.taps();
  return taps * layer.inputs / stage_channels(layer);
}

/// Two groups of inputs by a block's columns. With `is_plain` those are the channels, in order.
void pack_matrix(const Layer& layer, int output, int tap, int input, bool is_plain,
                 std::vector<std::uint16_t>& to) {
  for (int first = input; first < input + 2 * kGroup; first += kGroup) {
    for (int column = 0; column < kBlockChannels; ++column) {
      const int channel = output + (is_plain ? column : channel_of_column(column));
      for (int i = first; i < first + kGroup; ++i) to.push_back(layer.weight(channel, tap, i));
    }
  }
}

void pack(const Layer& layer, bool is_plain, std::vector<std::uint16_t>& to) {
  for (int block = 0; block < channel_blocks(layer); ++block) {
    const int output = block * kBlockChannels % layer.outputs;
    for (int stage = 0; stage < stages(layer); ++stage) {
      const int row = stage * stage_channels(layer), input = row % layer.inputs;
      const int tap = row / layer.inputs + block * kBlockChannels / layer.outputs;
      if (layer.width == 3) {
        for (int i = 0; i < 9; ++i)
          pack_matrix(layer, output, 9 * tap + i % 3 * 3 + i / 3, input, is_plain, to);
      } else {
        for (int i = 0; i < 2; ++i)
          pack_matrix(layer, output, tap, input + 2 * kGroup * i, is_plain, to);
      }
    }
  }
}

template <int Width>
int shared_bytes(const Layer& layer, int teams, bool keeps_weights) {
  return Staging<Width>::shared_bytes(teams,
                                      keeps_weights ? stages(layer) : Staging<Width>::kInFlight);
}

struct BlockKernel {
  const void* function;
  int shared_bytes;

  explicit BlockKernel(const learned::Network& network)
      : function(network.axes() == 3 ? factored_block_kernel() : planar_block_kernel()),
        shared_bytes(network.axes() == 3 ? FactoredBlock::kSharedBytes
                                         : PlanarBlock::kSharedBytes) {}

  bool fits(const Device& device) const {
    return device.resident_blocks(function, kResidualThreads, shared_bytes) > 0;
  }
};

int attribute(const Device& device, cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device.info().index));
  return value;
}

template <class T>
DeviceBytes uploaded(const std::vector<T>& values, const Device& device, cudaStream_t stream) {
  const auto bytes = std::as_bytes(std::span(values));
  DeviceBytes copy = device.allocate(std::ssize(bytes), stream);
  check(cudaMemcpyAsync(copy.get(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream));
  return copy;
}

}  // namespace

struct Inference::Weights {
  std::vector<std::uint16_t> numbers;
  /// Of each layer.
  std::vector<size_t> offsets;
};

const Inference::Weights& Inference::weights_of(const learned::Network& network, bool fuses) {
  static std::mutex mutex;
  static std::map<std::pair<const learned::Network*, bool>, Weights> cache;
  const bool is_factored = fuses && network.axes() == 3;
  const std::pair key(&network, is_factored);
  const std::scoped_lock lock(mutex);
  if (const auto found = cache.find(key); found != cache.end()) return found->second;
  Weights packed;
  for (const Layer& layer : network.layers()) {
    packed.offsets.push_back(packed.numbers.size());
    if (layer.kind == LayerKind::exit) {
      std::copy_n(layer.weights, layer.outputs * layer.inputs, back_inserter(packed.numbers));
    } else {
      pack(layer, is_factored && layer.level == 0 && layer.kind == LayerKind::inner,
           packed.numbers);
    }
  }
  return cache[key] = std::move(packed);
}

Inference::Inference(const learned::Network& network, const std::array<Index, 3>& size,
                     const Device& device, cudaStream_t stream, const learned::TileLimits& limits,
                     bool may_fuse)
    : network_(network),
      fuses_(may_fuse && BlockKernel(network).fits(device)),
      packed_(weights_of(network, fuses_)),
      schedule_(network, size, limits, fuses_),
      device_(device),
      stream_(stream),
      scratch_(device.allocate(schedule_.scratch_numbers() * 2, stream)),
      weights_(device.constant(std::as_bytes(std::span(packed_.numbers)))),
      shared_bytes_per_team_(attribute(device, cudaDevAttrMaxSharedMemoryPerMultiprocessor) /
                                 kResidentTeams -
                             attribute(device, cudaDevAttrReservedSharedMemoryPerBlock)) {
  for (const int width : {1, 3}) {
    check(cudaFuncSetAttribute(layer_kernel(width), cudaFuncAttributeMaxDynamicSharedMemorySize,
                               attribute(device, cudaDevAttrMaxSharedMemoryPerBlockOptin)));
  }
}

void Inference::convolve(const Pass& pass) const {
  const Layer& layer = network_.layers()[pass.layer];
  const auto* biases = reinterpret_cast<const float*>(biases_.get());
  const auto& [x, y, z] = pass.work.along;
  const auto shared = layer.width == 3 ? shared_bytes<3> : shared_bytes<1>;
  LayerArguments arguments{
      .layer = layer,
      .pass = pass,
      .scratch = reinterpret_cast<std::uint16_t*>(scratch_.get()),
      .weights = reinterpret_cast<const std::uint16_t*>(weights_) + packed_.offsets[pass.layer],
      .biases = layer.first_bias < 0 ? nullptr : biases + layer.first_bias,
      .channel_blocks = channel_blocks(layer),
      .tasks = channel_blocks(layer) * z.length() * divide_up(y.length(), kBlockSide) *
               divide_up(x.length(), kBlockSide),
      .stages = stages(layer)};
  const int resident = kResidentTeams * device_.info().multiprocessors;
  // Teams share a block where only that lets them keep their weights, and where that repays loading
  // them all at the start.
  const bool shares =
      shared(layer, 1, true) > shared_bytes_per_team_ &&
      shared(layer, kResidentTeams, true) <= kResidentTeams * shared_bytes_per_team_ &&
      arguments.tasks > 2 * resident;
  const int teams = shares ? kResidentTeams : 1;
  arguments.keeps_weights = shared(layer, teams, true) <= teams * shared_bytes_per_team_;
  const int blocks =
      std::max(resident / teams / arguments.channel_blocks, 1) * arguments.channel_blocks;
  launch(layer_kernel(layer.width), std::min(arguments.tasks, blocks), teams * kTeamThreads,
         shared(layer, teams, arguments.keeps_weights), stream_, arguments);
}

void Inference::run_block(const Pass& pass) const {
  const auto& [x, y, z] = pass.work.along;
  const bool is_factored = network_.axes() == 3;
  const int across =
      divide_up(x.length(), is_factored ? FactoredBlock::kWidth : PlanarBlock::kKept);
  const int down = is_factored ? divide_up(y.length(), FactoredBlock::kHeight) : z.length();
  const ResidualArguments arguments{
      .pass = pass,
      .scratch = reinterpret_cast<std::uint16_t*>(scratch_.get()),
      .weights = reinterpret_cast<const std::uint16_t*>(weights_) + packed_.offsets[pass.layer],
      .biases =
          reinterpret_cast<const float*>(biases_.get()) + network_.layers()[pass.layer].first_bias,
      .across = across,
      .columns = across * down};
  const BlockKernel kernel(network_);
  const int steps = arguments.columns * (is_factored ? z : y).length();
  launch(kernel.function, std::min(steps, device_.info().multiprocessors), kResidualThreads,
         kernel.shared_bytes, stream_, arguments);
}

void Inference::run(const learned::Volume& volume, const learned::NoiseKind& noise,
                    const learned::Proceed& proceed) {
  if (noise != noise_) {
    biases_ = uploaded(network_.biases(noise), device_, stream_);
    noise_ = noise;
  }
  VoxelArguments voxels{
      .volume = volume,
      .scratch = reinterpret_cast<std::uint16_t*>(scratch_.get()),
      .weights = reinterpret_cast<const std::uint16_t*>(weights_) + packed_.offsets.back()};
  const Layer& last = network_.layers().back();
  const auto perform = [&](const Pass& pass) {
    if (pass.is_fused) return run_block(pass);
    if (pass.layer >= 0 && &network_.layers()[pass.layer] != &last) return convolve(pass);
    voxels.pass = pass;
    const auto& [x, y, z] = pass.work.along;
    const dim3 blocks(z.length(), divide_up(x.length(), kCellColumns),
                      divide_up(y.length(), kCellRows));
    void* pointers[]{&voxels};
    check(cudaLaunchKernel(pass.layer < 0 ? describe_kernel() : subtract_kernel(), blocks,
                           {4, kCellColumns, kRowsOfThreads}, pointers, 0, stream_));
  };
  schedule_.run(volume, perform, proceed);
}

}  // namespace quell::gpu
