#include "io/modules/opencv.h"

#include <csetjmp>
#include <cstdio>
#include <opencv2/imgcodecs.hpp>

// libjpeg needs <cstdio> first.
#include <jpeglib.h>
// And this needs its settings.
#include <jerror.h>

#include "io/base/fault.h"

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

/// OpenCV lets libjpeg print a warning about corrupt data and make up the rest, so the stream is
/// first decoded at an eighth of its size, where that can be heard.
bool is_sound_jpeg(std::string_view file) {
  struct Listener : jpeg_error_mgr {
    std::jmp_buf escape;
  } listener{};
  jpeg_decompress_struct decoder{};
  decoder.err = jpeg_std_error(&listener);
  listener.error_exit = [](j_common_ptr from) {
    std::longjmp(static_cast<Listener*>(from->err)->escape, 1);
  };
  listener.emit_message = [](j_common_ptr from, int) {
    constexpr std::array kLosses{JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_JPEG_EOF,
                                 JWRN_MUST_RESYNC};
    if (std::ranges::count(kLosses, from->err->msg_code) != 0) from->err->error_exit(from);
  };
  std::vector<JSAMPLE> row(std::size_t{JPEG_MAX_DIMENSION} * MAX_COMPONENTS / 8 + 64);
  if (setjmp(listener.escape) != 0) {
    jpeg_destroy_decompress(&decoder);
    return false;
  }
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_read_header(&decoder, TRUE);
  decoder.scale_denom = 8;
  jpeg_start_decompress(&decoder);
  for (JSAMPROW first = row.data(); decoder.output_scanline < decoder.output_height;) {
    jpeg_read_scanlines(&decoder, &first, 1);
  }
  jpeg_destroy_decompress(&decoder);
  return true;
}

void decode(std::string_view file, Image& image) try {
  if (file.starts_with("\xff\xd8") && !is_sound_jpeg(file)) refuse("its JPEG data are damaged");
  const cv::Mat packed(1, static_cast<int>(file.size()), CV_8U, const_cast<char*>(file.data()));
  const cv::Mat pixels = cv::imdecode(packed, cv::IMREAD_UNCHANGED);
  std::vector<cv::Mat> channels = channels_of(image);
  const bool alpha = image.info().alpha;
  if (pixels.size() != channels[0].size() || pixels.depth() != channels[0].depth() ||
      (alpha && pixels.channels() != 4)) {
    refuse("its picture data are damaged, or of a kind that OpenCV does not decode");
  }
  // OpenCV gives grey, BGR or BGRA.
  std::vector<int> pairs;
  for (int c = 0; c < std::ssize(channels); ++c) {
    const bool is_alpha = alpha && c + 1 == std::ssize(channels);
    pairs.insert(pairs.end(), {is_alpha ? 3 : pixels.channels() == 1 ? 0 : 2 - c, c});
  }
  cv::mixChannels(&pixels, 1, channels.data(), channels.size(), pairs.data(), channels.size());
} catch (const cv::Exception& error) {
  refuse("OpenCV could not decode it ({})", error.err);
}

std::string encode_jpeg(const Image& image, int quality) try {
  std::vector<cv::Mat> channels = channels_of(image);
  std::ranges::reverse(channels);
  cv::Mat pixels;
  cv::merge(channels, pixels);
  std::vector<uchar> file;
  if (!cv::imencode(".jpg", pixels, file, {cv::IMWRITE_JPEG_QUALITY, quality})) {
    refuse("OpenCV could not encode it");
  }
  return {file.begin(), file.end()};
} catch (const cv::Exception& error) {
  refuse("OpenCV could not encode it ({})", error.err);
}

}  // namespace

QUELL_MODULE OpenCvModule quell_module{decode, encode_jpeg};

}  // namespace quell::io
