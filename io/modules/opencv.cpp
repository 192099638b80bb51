#include "io/modules/opencv.h"

#include <opencv2/core.hpp>

#include "io/base/fault.h"
#include "io/modules/codecs/codecs.h"

namespace quell::io {
namespace {

std::vector<cv::Mat> channels_of(const Image& image) {
  const Shape& sizes = image.info().sizes;
  std::vector<cv::Mat> channels;
  channels.reserve(sizes.c);
  for (Index c = 0; c < sizes.c; ++c) {
    channels.emplace_back(sizes.y, sizes.x, image.info().dtype == DType::uint8 ? CV_8U : CV_16U,
                          const_cast<std::byte*>(image.data()) + c * image.byte_count() / sizes.c);
  }
  return channels;
}

void decode(std::string_view file, Image& image) try {
  const auto decoder = file.starts_with("BM")         ? codecs::decode_bmp
                       : file.starts_with("RIFF")     ? codecs::decode_webp
                       : file.starts_with("\xff\xd8") ? codecs::decode_jpeg
                                                      : codecs::decode_png;
  std::vector<cv::Mat> channels = channels_of(image);
  cv::Mat pixels(channels[0].size(), CV_MAKETYPE(channels[0].depth(), channels.size()));
  if (!decoder(file, pixels)) refuse("its picture data are damaged, or of an unusual kind");
  cv::split(pixels, channels.data());
} catch (const cv::Exception& error) {
  refuse("OpenCV could not decode it ({})", error.err);
}

std::string encode_jpeg(const Image& image, int quality) try {
  cv::Mat pixels;
  cv::merge(channels_of(image), pixels);
  return codecs::encode_jpeg(pixels, quality);
} catch (const cv::Exception& error) {
  refuse("OpenCV could not encode it ({})", error.err);
}

}  // namespace

QUELL_MODULE OpenCvModule quell_opencv{decode, encode_jpeg};

}  // namespace quell::io
