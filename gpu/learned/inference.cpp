#include "gpu/learned/inference.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "gpu/learned/kernels.h"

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

/// Two groups of inputs by a block's columns.
void pack_matrix(const Layer& layer, int output, int tap, int input,
                 std::vector<std::uint16_t>& to) {
  for (int first = input; first < input + 2 * kGroup; first += kGroup) {
    for (int column = 0; column < kBlockChannels; ++column) {
      for (int i = first; i < first + kGroup; ++i)
        to.push_back(layer.weight(output + channel_of_column(column), tap, i));
    }
  }
}

void pack(const Layer& layer, std::vector<std::uint16_t>& to) {
  for (int block = 0; block < channel_blocks(layer); ++block) {
    const int output = block * kBlockChannels % layer.outputs;
    for (int stage = 0; stage < stages(layer); ++stage) {
      const int row = stage * stage_channels(layer), input = row % layer.inputs;
      const int tap = row / layer.inputs + block * kBlockChannels / layer.outputs;
      if (layer.width == 3) {
        for (int i = 0; i < 9; ++i)
          pack_matrix(layer, output, 9 * tap + i % 3 * 3 + i / 3, input, to);
      } else {
        for (int i = 0; i < 2; ++i) pack_matrix(layer, output, tap, input + 2 * kGroup * i, to);
      }
    }
  }
}

template <int Width>
int shared_bytes(const Layer& layer, bool keeps_weights) {
  return Staging<Width>::shared_bytes(keeps_weights ? stages(layer) : Staging<Width>::kInFlight);
}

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

const Inference::Weights& Inference::weights_of(const learned::Network& network) {
  static std::mutex mutex;
  static std::map<const learned::Network*, Weights> cache;
  const std::scoped_lock lock(mutex);
  if (const auto found = cache.find(&network); found != cache.end()) return found->second;
  Weights packed;
  for (const Layer& layer : network.layers()) {
    packed.offsets.push_back(packed.numbers.size());
    if (layer.kind != LayerKind::exit) pack(layer, packed.numbers);
  }
  return cache[&network] = std::move(packed);
}

Inference::Inference(const learned::Network& network, const std::array<Index, 3>& size,
                     const Device& device, cudaStream_t stream, const learned::TileLimits& limits)
    : network_(network),
      packed_(weights_of(network)),
      schedule_(network, size, limits),
      device_(device),
      stream_(stream),
      scratch_(device.allocate(schedule_.scratch_numbers() * 2, stream)),
      weights_(device.constant(std::as_bytes(std::span(packed_.numbers)))),
      shared_bytes_per_block_(attribute(device, cudaDevAttrMaxSharedMemoryPerMultiprocessor) /
                                  kResidentBlocks -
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
  const LayerArguments arguments{
      .layer = layer,
      .pass = pass,
      .scratch = reinterpret_cast<std::uint16_t*>(scratch_.get()),
      .weights = reinterpret_cast<const std::uint16_t*>(weights_) + packed_.offsets[pass.layer],
      .biases = layer.first_bias < 0 ? nullptr : biases + layer.first_bias,
      .channel_blocks = channel_blocks(layer),
      .tasks = channel_blocks(layer) * z.length() * divide_up(y.length(), kBlockSide) *
               divide_up(x.length(), kBlockSide),
      .stages = stages(layer),
      .keeps_weights = shared(layer, true) <= shared_bytes_per_block_};
  const int resident = kResidentBlocks * device_.info().multiprocessors;
  const int blocks = std::max(resident / arguments.channel_blocks, 1) * arguments.channel_blocks;
  launch(layer_kernel(layer.width), std::min(arguments.tasks, blocks), kBlockThreads,
         shared(layer, arguments.keeps_weights), stream_, arguments);
}

void Inference::run(const learned::Volume& volume, const learned::NoiseKind& noise,
                    const learned::Proceed& proceed) {
  if (noise != noise_) {
    biases_ = uploaded(network_.biases(noise), device_, stream_);
    noise_ = noise;
  }
  VoxelArguments voxels{.volume = volume,
                        .scratch = reinterpret_cast<std::uint16_t*>(scratch_.get())};
  const Layer& last = network_.layers().back();
  for (int pixel = 0; pixel < 4; ++pixel) {
    for (int c = 0; c < kBlockChannels; ++c)
      voxels.weights[pixel][c] = learned::from_half(last.weight(pixel, 0, c));
  }
  const auto perform = [&](const Pass& pass) {
    if (pass.layer >= 0 && &network_.layers()[pass.layer] != &last) return convolve(pass);
    voxels.pass = pass;
    const auto& [x, y, z] = pass.work.along;
    const dim3 blocks(z.length(), divide_up(x.length(), kPixelColumns),
                      divide_up(y.length(), kPixelRows));
    void* pointers[]{&voxels};
    check(cudaLaunchKernel(pass.layer < 0 ? describe_kernel() : subtract_kernel(), blocks,
                           {kPixelColumns, kPixelRows}, pointers, 0, stream_));
  };
  schedule_.run(volume, perform, proceed);
}

}  // namespace quell::gpu
