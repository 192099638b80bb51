#include <webp/decode.h>

#include "io/modules/codecs/codecs.h"

namespace quell::io::codecs {

bool decode_webp(std::string_view file, cv::Mat& pixels) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(file.data());
  cv::Size size;
  const auto decode = pixels.channels() == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  return WebPGetInfo(bytes, file.size(), &size.width, &size.height) != 0 && size == pixels.size() &&
         decode(bytes, file.size(), pixels.data, pixels.dataend - pixels.data,
                static_cast<int>(pixels.step)) != nullptr;
}

}  // namespace quell::io::codecs
