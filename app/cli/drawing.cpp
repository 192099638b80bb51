#include "app/cli/drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

namespace quell::cli {
namespace {

constexpr int kAxisRoom = 50;
// The canvas is in red, green, blue order.
const cv::Scalar kInk(30, 30, 30), kRule(220, 220, 220);
const std::array<cv::Scalar, 2> kCurves{cv::Scalar(0, 114, 178), cv::Scalar(230, 130, 0)};

void write(cv::Mat& canvas, const std::string& text, cv::Point at,
           const cv::Scalar& colour = kInk) {
  cv::putText(canvas, text, at, cv::FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv::LINE_AA);
}

/// Shows `low` as black and `high` as white, or for a difference as blue and red.
void draw_panel(cv::Mat& canvas, int column, const cv::Mat& values, double low, double high,
                bool is_difference, const std::array<std::string, 2>& captions) {
  const double zoom = static_cast<double>(kPanel) / std::max(values.cols, values.rows);
  const cv::Size size(std::max(1, cvRound(values.cols * zoom)),
                      std::max(1, cvRound(values.rows * zoom)));
  cv::Mat shown, colour;
  cv::resize(values, shown, size, 0, 0,
             zoom < 1 && !is_difference ? cv::INTER_AREA : cv::INTER_NEAREST);
  shown = high > low ? cv::Mat((shown - low) / (high - low)) : cv::Mat(size, CV_64F, 0.5);
  std::array<cv::Mat, 3> channels{shown, shown, shown};
  if (is_difference) channels = {2 * shown, 1 - 2 * cv::abs(shown - 0.5), 2 - 2 * shown};
  cv::merge(channels.data(), channels.size(), colour);
  const int left = kGap + column * (kPanel + kGap);
  const cv::Rect place({left, kCaption}, size);
  colour.convertTo(canvas(place), CV_8UC3, 255);
  cv::rectangle(canvas, place + cv::Size(2, 2) - cv::Point(1, 1), kRule);
  write(canvas, captions[0], {left, kCaption - 30});
  write(canvas, captions[1], {left, kCaption - 10});
}

void draw_convergence(cv::Mat& canvas, const std::array<const Report*, 2>& reports) {
  const cv::Rect plot(kGap + kAxisRoom, kPlotTop, kSheetWidth - 2 * kGap - 2 * kAxisRoom,
                      kPlotHeight);
  double lowest = 1, highest = 1e-30;
  int iterations = 2;
  for (const Report* report : reports) {
    iterations = std::max(iterations, report->iterations);
    for (const Checkpoint& point : report->history) {
      if (point.change > 0) lowest = std::min(lowest, point.change);
      highest = std::max(highest, point.change);
    }
  }
  const int top = cvCeil(std::log10(highest)),
            bottom = std::min(top - 1, cvFloor(std::log10(lowest)));
  const auto place = [&](double iteration, double exponent) {
    return plot.tl() + cv::Point(cvRound(plot.width * std::log(iteration) / std::log(iterations)),
                                 cvRound(plot.height * (top - exponent) / (top - bottom)));
  };
  write(canvas, "Relative change against iteration", {kGap, plot.y - 16});
  for (int exponent = top; exponent >= bottom; exponent -= 1 + (top - bottom) / 10) {
    cv::line(canvas, place(1, exponent), place(iterations, exponent), kRule);
    write(canvas, fmt::format("1e{}", exponent), {kGap, place(1, exponent).y + 5});
  }
  for (Index iteration = 1; iteration <= iterations; iteration *= 10) {
    cv::line(canvas, place(iteration, top), place(iteration, bottom), kRule);
    write(canvas, std::to_string(iteration), place(iteration, bottom) + cv::Point(-5, 20));
  }
  for (const int i : {0, 1}) {
    std::vector<cv::Point> curve;
    for (const Checkpoint& point : reports[i]->history) {
      if (point.change > 0) curve.push_back(place(point.iteration, std::log10(point.change)));
    }
    // The first curve is wider, so that it shows where the second covers it.
    if (!curve.empty())
      cv::polylines(canvas, curve, false, kCurves[i], i == 0 ? 5 : 2, cv::LINE_AA);
    write(canvas, reports[i]->device, {kGap + (i + 1) * (kPanel + kGap), plot.y - 16}, kCurves[i]);
  }
}

}  // namespace

void quell_draw_comparison(const ComparisonSheet& sheet, std::byte* planes) {
  cv::Mat canvas(kSheetHeight, kSheetWidth, CV_8UC3, cv::Scalar::all(255));
  const auto& sides = sheet.sides;
  const std::array slices{cv::Mat(sides[0].slice).reshape(1, sheet.slice_rows),
                          cv::Mat(sides[1].slice).reshape(1, sheet.slice_rows)};
  double low = 0, high = 0;
  cv::minMaxLoc(slices[0], &low, &high);
  for (const int i : {0, 1})
    draw_panel(canvas, i, slices[i], low, high, false, {sides[i].report->device, sides[i].caption});
  const cv::Mat difference = slices[1] - slices[0];
  const double reach = cv::norm(difference, cv::NORM_INF);
  draw_panel(canvas, 2, difference, -reach, reach, true,
             {"The second less the first", fmt::format("blue to red: +/- {:.3g}", reach)});
  draw_convergence(canvas, {sides[0].report, sides[1].report});
  write(canvas, sheet.verdict, {kGap, kSheetHeight - kGap});

  for (int c = 0; c < 3; ++c) {
    cv::Mat plane(kSheetHeight, kSheetWidth, CV_8U, planes + Index{c} * kSheetHeight * kSheetWidth);
    cv::extractChannel(canvas, plane, c);
  }
}

}  // namespace quell::cli
