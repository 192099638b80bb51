#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/recipe/report.h"

// What is drawn with OpenCV. It is a module of its own, since loading OpenCV would double the time
// in which every command starts.
namespace quell::cli {

constexpr int kPanel = 440, kGap = 20, kCaption = 56, kPlotHeight = 220;
constexpr int kPlotTop = kCaption + kPanel + kCaption;
constexpr int kSheetWidth = 3 * kPanel + 4 * kGap, kSheetHeight = kPlotTop + kPlotHeight + 80;

struct ComparisonSheet {
  struct Side {
    std::vector<double> slice;
    std::string caption;
    const Report* report = nullptr;
  };

  std::array<Side, 2> sides;
  int slice_rows = 0;
  std::string verdict;
};

/// Fills a red, a green and a blue plane of bytes.
extern "C" void quell_draw_comparison(const ComparisonSheet& sheet, std::byte* planes);

}  // namespace quell::cli
