// A GPU follows the noise model with kernels of its own, which must give the host's bits.
#include <gmock/gmock.h>

#include <atomic>
#include <cstring>
#include <random>

#include "core/noise/voxels.h"
#include "core/solve/plan.h"
#include "core/stream/workspace.h"
#include "tests/core/engine.h"

namespace quell::test {
namespace {

class HostBuffer final : public DeviceBuffer {
 public:
  explicit HostBuffer(Index bytes) : bytes_(bytes + 1, std::byte{0xAB}) {}

  std::byte* bytes() override { return bytes_.data(); }
  void upload(const std::byte* from, Index count) override { std::copy_n(from, count, bytes()); }
  void download(std::byte* to, Index count) override { std::copy_n(bytes(), count, to); }

 private:
  std::vector<std::byte> bytes_;
};

/// Takes the lanes of each row one after another.
class HostKernels final : public NoiseKernels {
 public:
  void even_out(const NoiseCall& call) override {
    mark_gaps(call);
    for_each_lane(call, call.part, [](const NoiseRow& row, int lane) { row.even_out(lane); });
  }

  Losses restore(const NoiseCall& call) override {
    mark_gaps(call);
    if (call.shares != nullptr) share_out(call);
    Losses losses;
    for_each_lane(call, call.part,
                  [&](const NoiseRow& row, int lane) { losses += row.restore(lane); });
    return losses;
  }

 private:
  static void for_each_lane(const NoiseCall& call, const Region& region,
                            const std::function<void(const NoiseRow&, int)>& work) {
    for (Index row = 0; row < call.planes() * region.size.y; ++row) {
      for (int lane = 0; lane < kRowLanes; ++lane) work({call, region, row}, lane);
    }
  }

  static void mark_gaps(const NoiseCall& call) {
    if (call.gaps == nullptr) return;
    for_each_lane(call, call.wide, [](const NoiseRow& row, int lane) { row.mark_gaps(lane); });
  }

  static void share_out(const NoiseCall& call) {
    std::array<RowSums, kRowLanes> lanes{};
    RowSums* sums = call.row_sums;
    for_each_lane(call, call.part, [&](const NoiseRow& row, int lane) {
      lanes[lane] = row.lost_photons(lane);
      if (lane == kRowLanes - 1) *sums++ = folded(lanes);
    });
    const Index height = call.part.size.y;
    for (Index plane = 0; plane < call.planes(); ++plane)
      call.shares[plane] = share_of_photons(std::span(call.row_sums + plane * height, height));
  }
};

/// A GPU, or the CPU in a GPU's place, whose noise kernels can be withheld.
class WatchedDevice final : public Backend {
 public:
  WatchedDevice(Backend& backend, bool follows_noise)
      : backend_(backend), follows_noise_(follows_noise) {}

  std::string id() const override { return "gpu:0"; }
  std::string description() const override { return backend_.description(); }
  Index free_memory() const override { return Index{16} << 30; }
  Index memory_needed(const Problem& problem) const override {
    return backend_.memory_needed(problem);
  }
  std::unique_ptr<Solver> make_solver(const Problem& problem) override {
    return backend_.make_solver(problem);
  }
  std::unique_ptr<DeviceBuffer> make_buffer(Index bytes) override {
    if (backend_.uses_host_memory()) return std::make_unique<HostBuffer>(bytes);
    return backend_.make_buffer(bytes);
  }
  bool has_noise_kernels() const override { return follows_noise_; }
  std::unique_ptr<NoiseKernels> make_noise_kernels() override {
    was_asked = true;
    if (backend_.uses_host_memory()) return std::make_unique<HostKernels>();
    return backend_.make_noise_kernels();
  }

  std::atomic<bool> was_asked = false;

 private:
  Backend& backend_;
  bool follows_noise_;
};

/// Like a file, it offers no view of its samples.
class Unmapped final : public Store {
 public:
  explicit Unmapped(Image& image) : image_(image) {}

  const ImageInfo& info() const override { return image_.info(); }
  void read(const Region& region, std::byte* samples) const override {
    image_.read(region, samples);
  }
  void write(const Region& region, const std::byte* samples) override {
    image_.write(region, samples);
  }

 private:
  Image& image_;
};

constexpr Shape kVolume{.z = 19, .y = 211, .x = 301};

/// Counts up to 600, with a disc and single voxels of 0.
Image counts(const ImageInfo& info) {
  std::minstd_rand random;
  std::vector<double> values(info.sizes.count());
  for (Index i = 0; double& value : values) {
    const Position at = position_of(i++, info.sizes);
    const bool is_outside = std::hypot(at.x - 280, at.y - 3 * at.z) < 60;
    const auto noise = static_cast<Index>(random() % 41);
    value = is_outside || noise == 0 ? 0 : static_cast<double>(at.x / 40 % 2 * 500 + noise);
  }
  Image image(info);
  convert(reinterpret_cast<const std::byte*>(values.data()), {DType::float64}, image.data(),
          encoding_of(info), std::ssize(values));
  return image;
}

ChannelNoise photons() {
  return {.sigma = 14,
          .photons = {.gain = 1.7, .offset = 2, .read_noise = 3},
          .inverse_correction = {{0, 30, 400}, {-0.5, 1, 0.25}},
          .centre = 120};
}

ChannelNoise uneven() {
  return {.sigma = 14,
          .by_brightness = {{0, 100, 500}, {6, 11, 20}},
          .by_place = {{3, 2, 2}, {1, 1.2, 0.7, 0.9, 1, 1.5, 1.1, 1, 0.8, 0.6, 1.3, 1}},
          .by_frame = {{0, 1, 9}, {0.9, 1.2, 1}},
          .centre = 120};
}

ChannelNoise with_background(ChannelNoise noise, bool only_in_runs) {
  noise.backgrounds = {{-0.5, 0.5, only_in_runs}};
  return noise;
}

Job job_with(const Source& input, const ChannelNoise& noise, const std::string& method = "fgp-tv") {
  Job job{.input = &input, .recipe = with_iterations(method_named(method), 3)};
  job.recipe.slicewise = false;
  job.survey.assign(input.info().sizes.c,
                    {.median = 120, .range = 600, .sigma = noise.sigma, .noise = noise});
  return job;
}

class DeviceNoiseTest : public OnEachDevice {
 protected:
  /// Returns the device's report.
  Report expect_the_hosts_bits(const Job& job, ImageInfo info = {}, Control control = {}) {
    info.sizes = job.region ? job.region->size : job.input->info().sizes;
    control.history = false;
    Image expected(info), found(info);
    WatchedDevice without(backend(), false), with(backend(), true);
    const Report on_host = denoise(job, expected, without, {.history = false});
    Unmapped file(found);
    Sink& output =
        control.overlaps || control.workspace != nullptr ? file : static_cast<Sink&>(found);
    Report report = denoise(job, output, with, control);
    EXPECT_TRUE(with.was_asked);
    EXPECT_EQ(std::memcmp(found.data(), expected.data(), found.byte_count()), 0)
        << largest_difference(values_of(found), values_of(expected));
    EXPECT_EQ(report.messages, on_host.messages);
    return report;
  }
};
QUELL_ON_EACH_DEVICE(DeviceNoiseTest);

TEST_P(DeviceNoiseTest, FollowsBrightnessPlaceAndFrame) {
  const Image volume = counts({.sizes = kVolume, .dtype = DType::uint16});
  for (const ChannelNoise& noise : {photons(), uneven()})
    expect_the_hosts_bits(job_with(volume, noise));
  const Image series = counts({.sizes = {.t = 3, .c = 2, .z = 3, .y = 211, .x = 301}});
  expect_the_hosts_bits(job_with(series, uneven()));
  Job magnitudes = job_with(volume, {.sigma = 14});
  magnitudes.recipe.noise = {.model = NoiseModel::rician, .sigma = {14}};
  magnitudes.recipe.set("nonneg", true);
  expect_the_hosts_bits(magnitudes);
}

TEST_P(DeviceNoiseTest, FillsAndPutsBackABackground) {
  const Image volume = counts({.sizes = kVolume, .dtype = DType::int16, .scaling = {0.5, -20}});
  expect_the_hosts_bits(job_with(volume, with_background(photons(), true)));
  Job job = job_with(volume, with_background(uneven(), false));
  expect_the_hosts_bits(job);
  job = job_with(volume, with_background(uneven(), true));
  job.region = {{.y = 5, .x = 12}, {.z = 19, .y = 200, .x = 280}};
  expect_the_hosts_bits(job);
}

TEST_P(DeviceNoiseTest, TakesAUsersMaskAndMap) {
  const Image series = counts({.sizes = {.t = 4, .z = 5, .y = 211, .x = 301}});
  const Image mask = counts({.sizes = {.z = 5, .y = 211, .x = 301}, .dtype = DType::uint8});
  const Image map = mapped(series, 0.02, 4, DType::float64);
  Job job = job_with(series, {.sigma = 14, .centre = 120});
  job.named_inputs = {{kMask, {&mask}}, {kNoiseMap, {&map}}};
  expect_the_hosts_bits(job);
}

TEST_P(DeviceNoiseTest, StoresAnyTypeAndCountsWhatItLoses) {
  Image volume = counts({.sizes = kVolume});
  const Job job = job_with(volume, photons());
  EXPECT_GT(expect_the_hosts_bits(job, {.dtype = DType::uint8}).clipped, 0);
  expect_the_hosts_bits(job, {.dtype = DType::int16, .scaling = {0.1, -3}});
  expect_the_hosts_bits(job, {.dtype = DType::float16});
  expect_the_hosts_bits(job, {.dtype = DType::float64});
  volume.samples<float>()[1000] = NAN;
  EXPECT_EQ(expect_the_hosts_bits(job).non_finite, 1);
}

TEST_P(DeviceNoiseTest, ServesAFilter) {
  const Image volume = counts({.sizes = kVolume, .dtype = DType::uint16});
  ChannelNoise noise = with_background(uneven(), true);
  expect_the_hosts_bits(job_with(volume, noise, "bm3d"));
}

TEST_P(DeviceNoiseTest, ReadsAheadAndWritesBehind) {
  Image series =
      counts({.sizes = {.t = 5, .c = 2, .z = 7, .y = 211, .x = 301}, .dtype = DType::uint16});
  const Unmapped file(series);
  const Job job = job_with(file, with_background(photons(), true));
  expect_the_hosts_bits(job, {.dtype = DType::uint16}, {.overlaps = true});
  Workspace workspace(0);
  expect_the_hosts_bits(job, {.dtype = DType::uint16}, {.workspace = &workspace});
}

TEST_P(DeviceNoiseTest, SlidesThroughALargeVolume) {
  if (GetParam() == "cpu") GTEST_SKIP() << "It takes a GPU's speed.";
  Image volume = counts({.sizes = {.z = 270, .y = 500, .x = 500}, .dtype = DType::uint16});
  const Unmapped file(volume);
  const Job job = job_with(file, with_background(photons(), true));
  expect_the_hosts_bits(job, {.dtype = DType::uint16}, {.overlaps = true});
}

}  // namespace
}  // namespace quell::test
