#include "ui/display/colours.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <opencv2/imgproc.hpp>

namespace quell::ui {
namespace {

constexpr Colour kBlack = 0xff000000, kWhite = 0xffffffff;

constexpr Colour colour_of(int red, int green, int blue) {
  return kBlack | red << 16 | green << 8 | blue;
}

Colour blend(Colour from, Colour to, double share) {
  const auto part = [&](int shift) {
    return static_cast<int>(std::lround(std::lerp(from >> shift & 255, to >> shift & 255, share)));
  };
  return colour_of(part(16), part(8), part(0));
}

ColourMap ramp(Colour from, Colour to) {
  ColourMap map;
  for (int i = 0; i < 256; ++i) map[i] = blend(from, to, i / 255.0);
  return map;
}

ColourMap from_opencv(cv::ColormapTypes type) {
  cv::Mat1b greys(1, 256);
  std::iota(greys.begin(), greys.end(), 0);
  cv::Mat3b colours;
  cv::applyColorMap(greys, colours, type);
  ColourMap map;
  for (int i = 0; i < 256; ++i) map[i] = colour_of(colours(i)[2], colours(i)[1], colours(i)[0]);
  return map;
}

/// NaN takes the first entry.
class Indexer {
 public:
  Indexer(Levels levels, int entries)
      : low_(levels.low), scale_(entries / levels.window()), last_(entries - 1) {}

  int operator()(float value) const {
    const auto place = static_cast<float>((value - low_) * scale_);
    return static_cast<int>(std::min(last_, std::max(0.0F, place)));
  }

 private:
  double low_, scale_;
  float last_;
};

/// Finer than the map, or a low gamma would show bands in the dark.
std::vector<Colour> with_gamma(const ColourMap& map, double gamma) {
  if (gamma == 1) return {map.begin(), map.end()};
  std::vector<Colour> table(4096);
  for (std::size_t i = 0; i < table.size(); ++i)
    table[i] = map[static_cast<int>(255.99 * std::pow(i / (table.size() - 1.0), gamma))];
  return table;
}

/// Adds red, green and blue, each up to 255.
Colour add_light(Colour a, Colour b) {
  const auto part = [&](Colour mask) { return std::min((a & mask) + (b & mask), mask); };
  return kBlack | part(0xff0000) | part(0xff00) | part(0xff);
}

/// Halfway between the two.
Colour tinted(Colour colour, Colour tint) {
  return kBlack | (((colour & 0xfefefe) + (tint & 0xfefefe)) >> 1);
}

}  // namespace

const std::vector<std::string>& colour_map_names() {
  static const std::vector<std::string> names{"Grey",    "Inverted", "Viridis", "Magma",
                                              "Inferno", "Cividis",  "Turbo"};
  return names;
}

ColourMap colour_map_for(const ViewState& view, Index channel) {
  if (view.composite) return ramp(kBlack, view.channels[channel].colour);
  static const std::map<std::string, ColourMap> maps{{"Grey", ramp(kBlack, kWhite)},
                                                     {"Inverted", ramp(kWhite, kBlack)},
                                                     {"Viridis", from_opencv(cv::COLORMAP_VIRIDIS)},
                                                     {"Magma", from_opencv(cv::COLORMAP_MAGMA)},
                                                     {"Inferno", from_opencv(cv::COLORMAP_INFERNO)},
                                                     {"Cividis", from_opencv(cv::COLORMAP_CIVIDIS)},
                                                     {"Turbo", from_opencv(cv::COLORMAP_TURBO)}};
  const auto found = maps.find(view.colour_map);
  return found == maps.end() ? maps.at("Grey") : found->second;
}

void paint_values(const ChannelValues& values_of, std::span<const Levels> levels,
                  const ViewState& view, const ImageInfo& info, std::span<Colour> pixels) {
  std::ranges::fill(pixels, kBlack);
  const Region channels = shown_channels(view, info);
  for (Index c = channels.origin.c; c < channels.origin.c + channels.size.c; ++c) {
    if (view.composite && !view.channels[c].visible) continue;
    const std::vector<Colour> table = with_gamma(colour_map_for(view, c), view.channels[c].gamma);
    const Indexer index(levels[c], std::ssize(table));
    const std::vector<float> values = values_of(c);
    // Step by step, so that all but the lookup use vectors.
    std::array<Colour, 1024> block;
    for (std::size_t first = 0; first < values.size(); first += block.size()) {
      const std::size_t count = std::min(block.size(), values.size() - first);
      for (std::size_t p = 0; p < count; ++p) block[p] = index(values[first + p]);
      Colour* const colours = channels.size.c == 1 ? &pixels[first] : block.data();
      for (std::size_t p = 0; p < count; ++p) colours[p] = table[block[p]];
      for (std::size_t p = 0; p < count && channels.size.c > 1; ++p)
        pixels[first + p] = add_light(pixels[first + p], block[p]);
    }
  }
  if (!view.threshold_overlay) return;
  const double threshold = view.channels[view.cursor.c].threshold;
  const std::vector<float> values = values_of(view.cursor.c);
  for (std::size_t p = 0; p < values.size(); ++p)
    pixels[p] = values[p] >= threshold ? tinted(pixels[p], kThresholdColour) : pixels[p];
}

void paint_signed(std::span<const float> values, double limit, std::span<Colour> pixels) {
  ColourMap map;
  for (int i = 0; i < 256; ++i) {
    map[i] = blend(kWhite, i < 128 ? 0x1450a8 : 0xb2182b, std::abs(i - 128) / 128.0);
  }
  const Indexer index({-limit, limit}, map.size());
  std::ranges::transform(values, pixels.begin(), [&](float value) {
    return std::isnan(value) ? kWhite : map[index(value)];
  });
}

}  // namespace quell::ui
