#include <png.h>

#include <vector>

#include "io/modules/codecs/codecs.h"

namespace quell::io::codecs {
namespace {

void take_bytes(png_structp decoder, png_bytep bytes, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(decoder));
  if (count > rest.size()) png_error(decoder, "truncated");
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(bytes), count));
}

bool read_rows(png_structp decoder, png_infop info, std::size_t row_bytes,
               std::vector<png_bytep>& rows) {
  if (setjmp(png_jmpbuf(decoder)) != 0) return false;
  png_read_info(decoder, info);
  png_set_expand(decoder);
  png_set_swap(decoder);
  png_set_interlace_handling(decoder);
  png_read_update_info(decoder, info);
  if (png_get_rowbytes(decoder, info) != row_bytes ||
      png_get_image_height(decoder, info) != rows.size()) {
    return false;
  }
  png_read_image(decoder, rows.data());
  png_read_end(decoder, nullptr);
  return true;
}

}  // namespace

bool decode_png(std::string_view file, cv::Mat& pixels) {
  std::vector<png_bytep> rows(pixels.rows);
  for (int y = 0; y < pixels.rows; ++y) rows[y] = pixels.ptr(y);
  // libpng's own handlers print.
  png_structp decoder = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp from, const char*) { png_longjmp(from, 1); },
      [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(decoder);
  png_set_read_fn(decoder, &file, take_bytes);
  const bool is_sound = info != nullptr && read_rows(decoder, info, pixels.step, rows);
  png_destroy_read_struct(&decoder, &info, nullptr);
  return is_sound;
}

}  // namespace quell::io::codecs
