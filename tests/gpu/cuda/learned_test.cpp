#include <cmath>

#include "gpu/backend.h"
#include "gpu/learned/inference.h"
#include "tests/core/engine.h"
#include "tests/core/learned/tiling.h"

namespace quell::test {
namespace {

using GpuInference = OnEachDevice;
INSTANTIATE_TEST_SUITE_P(, GpuInference, testing::Values("gpu"),
                         [](const auto& each) { return each.param; });

std::vector<double> inferred(const TilingCase& each, const GpuInfo& info,
                             const learned::TileLimits& limits, bool may_fuse) {
  const gpu::Device device(info);
  const gpu::Stream stream = gpu::make_stream();
  Image image = noisy_image(each.sizes());
  const Index bytes = image.byte_count();
  const gpu::DeviceBytes memory = device.allocate(2 * bytes, stream.get());
  std::byte *input = memory.get(), *output = input + bytes;
  gpu::check(cudaMemcpyAsync(input, image.data(), bytes, cudaMemcpyDefault, stream.get()));
  gpu::check(cudaMemsetAsync(output, 0xFF, bytes, stream.get()));
  gpu::Inference(learned::network(each.axes), each.size, device, stream.get(), limits, may_fuse)
      .run(each.volume(reinterpret_cast<float*>(input), reinterpret_cast<float*>(output)), {},
           always);
  gpu::check(cudaMemcpyAsync(image.data(), output, bytes, cudaMemcpyDefault, stream.get()));
  gpu::check(cudaStreamSynchronize(stream.get()));
  return values_of(image);
}

TEST_P(GpuInference, TilesAndTheNumberOfBlocksChangeNoBit) {
  const GpuInfo whole = gpu::list_gpus().gpus.at(0);
  GpuInfo small = whole;
  small.multiprocessors = 1;
  for (const TilingCase& each : kTilingCases) {
    for (const bool may_fuse : {false, true}) {
      EXPECT_EQ(largest_difference(inferred(each, whole, learned::kGpuLimits, may_fuse),
                                   inferred(each, small, kLeastLimits, may_fuse)),
                0)
          << describe(each.sizes()) << ", " << may_fuse;
    }
  }
}

TEST_P(GpuInference, FusedBlocksGiveWhatTheirLayersGive) {
  GpuInfo info = gpu::list_gpus().gpus.at(0);
  // So few that each takes whole columns, and then parts of some.
  info.multiprocessors = 3;
  const auto difference = [&](const TilingCase& each) {
    return largest_difference(inferred(each, info, learned::kGpuLimits, false),
                              inferred(each, info, learned::kGpuLimits, true));
  };
  EXPECT_EQ(difference({3, {75, 41, 11}}), 0);
  // A picture's sums come in another order. This is a hundredth of sigma.
  EXPECT_LT(difference({2, {401, 77, 2}}), 8e-4);
}

TEST_P(GpuInference, AgreesWithTheCpu) {
  for (const Shape& sizes : {Shape{.y = 150, .x = 211}, Shape{.z = 13, .y = 43, .x = 77}}) {
    const Image input = noisy_image(sizes);
    EXPECT_TRUE(agree(solve(backend(), input, {.method = "learned"}),
                      solve(*backend_named("cpu"), input, {.method = "learned"}).values));
  }
}

}  // namespace
}  // namespace quell::test
