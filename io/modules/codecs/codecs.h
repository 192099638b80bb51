#pragma once

#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

// Each format's own library is called, since OpenCV's imgcodecs loads GDAL: 139 libraries, 178 MB.
// Pixels are interleaved, as grey or RGB and then any opacity. A decoder fills `pixels`, whose size
// and type come from the file's header, and is false if the data are damaged or disagree with them.
namespace quell::io::codecs {

bool decode_bmp(std::string_view file, cv::Mat& pixels);
bool decode_jpeg(std::string_view file, cv::Mat& pixels);
bool decode_png(std::string_view file, cv::Mat& pixels);
bool decode_webp(std::string_view file, cv::Mat& pixels);

std::string encode_jpeg(const cv::Mat& pixels, int quality);

}  // namespace quell::io::codecs
