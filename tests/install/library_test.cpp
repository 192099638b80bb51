#include <gmock/gmock.h>
#include <quell/quell.h>

#include <cmath>
#include <random>
#include <vector>

namespace {

constexpr quell::Extent kExtent{37, 22, 9};
constexpr std::size_t kVoxels = kExtent.x * kExtent.y * kExtent.z;

/// A step along x, which comes out smeared if the axes are mixed up.
float clean(std::size_t at) { return at % kExtent.x < 15 ? 100 : 300; }

std::vector<float> step(float sigma, std::size_t channels = 1) {
  std::mt19937 random(1);
  std::normal_distribution<float> noise;
  std::vector<float> image(kVoxels * channels);
  for (std::size_t at = 0; at < image.size(); ++at) image[at] = clean(at) + sigma * noise(random);
  return image;
}

double rms_error(const std::vector<float>& image) {
  double sum = 0;
  for (std::size_t at = 0; at < image.size(); ++at) sum += std::pow(image[at] - clean(at), 2);
  return std::sqrt(sum / image.size());
}

TEST(Library, DenoisesAndItsReportRepeatsTheResultInPlace) {
  std::vector<float> image = step(10), result(kVoxels);
  const std::string report = quell::denoise(image.data(), result.data(), kExtent);
  EXPECT_LT(rms_error(result), 3);
  quell::denoise(image.data(), image.data(), kExtent, report);
  EXPECT_EQ(image, result);
}

TEST(Library, TakesChannelsAndAGuide) {
  std::vector<float> image = step(10, 2);
  quell::denoise(image.data(), image.data(), {kExtent.x, kExtent.y, kExtent.z, 2},
                 R"({"method": "fgp-dtv"})", "cpu", step(0).data());
  EXPECT_LT(rms_error(image), 3);
}

TEST(Library, RefusesWithStandardExceptionsAndLeavesTheOutput) {
  std::vector<float> image = step(10);
  float* const samples = image.data();
  const std::string tv = R"({"method": "fgp-tv"})";
  EXPECT_THROW(quell::denoise(nullptr, samples, kExtent), std::invalid_argument);
  EXPECT_THROW(quell::denoise(samples, samples, {0, 4}), std::invalid_argument);
  EXPECT_THROW(quell::denoise(samples, samples, kExtent, "tgv"), std::invalid_argument);
  EXPECT_THROW(quell::denoise(samples, samples, kExtent, R"({"method": "fgp-dtv"})"),
               std::invalid_argument);
  EXPECT_THROW(quell::denoise(samples, samples, kExtent, tv, "abacus"), std::invalid_argument);
  EXPECT_THROW(quell::denoise(samples, samples, kExtent, tv, "gpu:99"), std::runtime_error);
  EXPECT_EQ(image, step(10));
}

}  // namespace
