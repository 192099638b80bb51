#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <vector>

// libjpeg needs <cstdio> first.
#include <jpeglib.h>
// And this needs its settings.
#include <jerror.h>

#include "io/base/fault.h"
#include "io/modules/codecs/codecs.h"

namespace quell::io::codecs {
namespace {

/// Left alone, libjpeg exits on an error, and for corrupt data prints a warning and makes up the
/// rest. With this, both end survives() instead.
struct Listener : jpeg_error_mgr {
  Listener() {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr from) {
      std::longjmp(static_cast<Listener*>(from->err)->escape, 1);
    };
    emit_message = [](j_common_ptr from, int) {
      constexpr std::array kLosses{JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_JPEG_EOF,
                                   JWRN_MUST_RESYNC};
      if (std::ranges::count(kLosses, from->err->msg_code) != 0) from->err->error_exit(from);
    };
  }

  /// `calls` is left by a jump, so it may hold nothing that has a destructor.
  bool survives(const std::function<void()>& calls) {
    if (setjmp(escape) != 0) return false;
    calls();
    return true;
  }

  std::jmp_buf escape{};
};

/// Inks are stored inverted, as Adobe's programs write them.
void inks_to_rgb(const std::vector<JSAMPLE>& inks, JSAMPLE* rgb) {
  for (std::size_t at = 0; at < inks.size(); at += 4) {
    for (int c = 0; c < 3; ++c) *rgb++ = (inks[at + c] * inks[at + 3] + 127) / 255;
  }
}

}  // namespace

bool decode_jpeg(std::string_view file, cv::Mat& pixels) {
  Listener listener;
  jpeg_decompress_struct decoder{.err = &listener};
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(
      &decoder, jpeg_destroy_decompress);
  std::vector<JSAMPLE> inks(std::size_t{4} * pixels.cols);
  return listener.survives([&] {
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_read_header(&decoder, TRUE);
    if (cv::Size(decoder.image_width, decoder.image_height) != pixels.size())
      ERREXIT(&decoder, JERR_BAD_LENGTH);
    const bool has_inks = decoder.num_components == 4 && pixels.channels() == 3;
    decoder.out_color_space = has_inks                 ? JCS_CMYK
                              : pixels.channels() == 1 ? JCS_GRAYSCALE
                                                       : JCS_RGB;
    jpeg_start_decompress(&decoder);
    for (int y = 0; y < pixels.rows; ++y) {
      JSAMPROW row = has_inks ? inks.data() : pixels.ptr(y);
      jpeg_read_scanlines(&decoder, &row, 1);
      if (has_inks) inks_to_rgb(inks, pixels.ptr(y));
    }
  });
}

std::string encode_jpeg(const cv::Mat& pixels, int quality) {
  Listener listener;
  jpeg_compress_struct encoder{.err = &listener};
  const std::unique_ptr<jpeg_compress_struct, void (*)(j_compress_ptr)> owner(
      &encoder, jpeg_destroy_compress);
  unsigned char* bytes = nullptr;
  unsigned long length = 0;
  const bool is_encoded = listener.survives([&] {
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &bytes, &length);
    encoder.image_width = pixels.cols;
    encoder.image_height = pixels.rows;
    encoder.input_components = pixels.channels();
    encoder.in_color_space = pixels.channels() == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_set_quality(&encoder, quality, TRUE);
    jpeg_start_compress(&encoder, TRUE);
    for (int y = 0; y < pixels.rows; ++y) {
      auto* row = const_cast<JSAMPROW>(pixels.ptr(y));
      jpeg_write_scanlines(&encoder, &row, 1);
    }
    jpeg_finish_compress(&encoder);
  });
  if (!is_encoded) refuse("libjpeg could not encode it");
  const std::unique_ptr<unsigned char, void (*)(void*)> file(bytes, std::free);
  return {bytes, bytes + length};
}

}  // namespace quell::io::codecs
