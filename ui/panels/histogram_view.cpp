#include "ui/panels/histogram_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <QTimer>
#include <cmath>
#include <numeric>

#include "ui/common/widgets.h"
#include "ui/display/colours.h"

namespace quell::ui {
namespace {

constexpr double kHandle = 5;
constexpr int kLagMilliseconds = 50;

}  // namespace

ValuesInView::ValuesInView(const Document& document, Index side, bool adjacent) {
  const ViewState& view = document.view();
  const Pictures& pictures = document.pictures;
  const auto seen = std::ranges::find(pictures.visible(), view.plane, plane_of);
  Region region{view.cursor};
  for (const int axis : {axes_of(view.plane).across, axes_of(view.plane).down}) {
    const Region from = seen == pictures.visible().end() ? whole(document.input()->sizes()) : *seen;
    along(region.origin, axis) = along(from.origin, axis);
    along(region.size, axis) = along(from.size, axis);
  }
  if (adjacent) region = part_around(region, middle_of(region), side);
  const Grid grid = grid_over(view.plane, region, side);
  columns = std::ssize(grid.columns);
  // A guide's values have nothing to do with the input's.
  const bool is_named = kind_on(document.runs.shown().before) != nullptr;
  const auto values_of = [&](Picture picture) {
    if (adjacent)
      std::erase_if(picture, [](const Layer& layer) { return layer.coarse_plane.has_value(); });
    return sample(picture, grid);
  };
  before = values_of(is_named ? pictures.after() : pictures.before());
  after = values_of(pictures.solved());
  if (is_named || std::ranges::all_of(after, [](float value) { return std::isnan(value); }))
    after.clear();
  for (std::size_t i = 0; i < after.size(); ++i) before[i] = std::isnan(after[i]) ? NAN : before[i];
}

HistogramView::HistogramView(Session& session) : session_(session), document_(session.document()) {
  setObjectName("histogram");
  setToolTip(
      "<p>The slice in view, before and after, on a log scale. Drag a handle to set black or "
      "white; "
      "the data stay as they are.</p>");
  setMinimumHeight(64);
  setMaximumHeight(200);
  setCursor(Qt::SizeHorCursor);
  session.watch({Change::input, Change::view}, [this] { update(); });
  // Counting takes as long as a GPU's preview, so a new picture is shown first.
  QTimer* const timer = update_timer(this, kLagMilliseconds);
  session.watch({Change::picture}, [timer] {
    if (!timer->isActive()) timer->start();
  });
}

std::vector<Counts> HistogramView::counts() const {
  const ValuesInView values(document_, 400, false);
  // Fewer values get wider bins, or the outline would be all noise.
  const int bins = std::clamp<int>(std::sqrt(values.before.size()), 16, 128);
  std::vector<Counts> sides(values.after.empty() ? 1 : 2,
                            {span(), document_.input()->image->info(), bins});
  sides.front().add(values.before);
  sides.back().add(values.after);
  // Of an image on disk, no slice is read for the 3D view.
  if (std::ranges::max(sides.front().bins) == 0)
    return {document_.input()->histograms[document_.view().cursor.c].counts};
  return sides;
}

void HistogramView::draw_counts(QPainter& painter) const {
  const QRectF area = plot_area();
  const std::vector<Counts> sides = counts();
  int tallest = 1;
  for (const Counts& side : sides) tallest = std::max(tallest, std::ranges::max(side.bins));
  const auto outline_of = [&](const Counts& side) {
    QPolygonF outline{QPointF(x_of(side.first), area.bottom())};
    for (std::size_t bin = 0; bin < side.bins.size(); ++bin) {
      const double share = std::log1p(side.bins[bin]) / std::log1p(tallest);
      outline << QPointF(x_of(side.edge(bin + 0.5)), area.bottom() - (area.height() - 3) * share);
    }
    return outline << QPointF(x_of(side.edge(side.bins.size())), area.bottom());
  };
  const QColor before = palette().placeholderText().color(), after = palette().link().color();
  painter.setPen(Qt::NoPen);
  painter.setBrush(before);
  painter.setOpacity(0.55);
  painter.drawPolygon(outline_of(sides.front()));
  painter.setOpacity(1);
  if (sides.size() == 1) return;
  painter.setPen(QPen(after, 1.5));
  painter.drawPolyline(outline_of(sides.back()));
  // Clear of the white level's line, which is often near the right end.
  const double line = x_of(levels().high) - 4,
               wanted = fontMetrics().horizontalAdvance("before") + 12;
  QRectF room = area.adjusted(0, 1, -4, 0);
  if (room.right() - line < wanted) room.setRight(std::min(room.right(), line));
  painter.drawText(room.adjusted(0, fontMetrics().height() - 2, 0, 0),
                   Qt::AlignTop | Qt::AlignRight, "after");
  painter.setPen(before);
  painter.drawText(room, Qt::AlignTop | Qt::AlignRight, "before");
}

void HistogramView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QRectF area = plot_area();
  painter.fillRect(area, palette().base());
  if (!document_.input()) return;
  painter.setRenderHint(QPainter::Antialiasing);
  draw_counts(painter);

  const ViewState& view = document_.view();
  const ChannelStyle& style = view.channels[view.cursor.c];
  const ColourMap map = colour_map_for(view, view.cursor.c);
  const double low = x_of(levels().low), high = x_of(levels().high);
  QLinearGradient colours(low, 0, high, 0);
  for (int i = 0; i <= 32; ++i)
    colours.setColorAt(i / 32.0,
                       QColor::fromRgb(map[std::lround(255 * std::pow(i / 32.0, style.gamma))]));
  painter.fillRect(QRectF(area.bottomLeft(), QSizeF(area.width(), 2 * kHandle)), colours);

  const auto draw_handle = [&](double x, double y, const QColor& colour) {
    painter.setPen(colour);
    painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()));
    painter.setPen(palette().base().color());
    painter.setBrush(colour);
    painter.drawEllipse(QPointF(x, y), kHandle, kHandle);
  };
  for (const double x : {low, high})
    draw_handle(x, area.bottom() + kHandle, palette().text().color());
  if (view.threshold_overlay)
    draw_handle(x_of(style.threshold), area.top() + kHandle, QColor::fromRgb(kThresholdColour));
}

void HistogramView::mousePressEvent(QMouseEvent* event) {
  if (!document_.input()) return;
  const ViewState& view = document_.view();
  const QPointF at = event->position();
  const bool is_on_threshold =
      view.threshold_overlay && at.y() < plot_area().bottom() &&
      std::abs(at.x() - x_of(view.channels[view.cursor.c].threshold)) < 2 * kHandle;
  handle_ = is_on_threshold                                                   ? Handle::threshold
            : at.x() < std::midpoint(x_of(levels().low), x_of(levels().high)) ? Handle::low
                                                                              : Handle::high;
  held_span_ = span();
  mouseMoveEvent(event);
}

void HistogramView::mouseMoveEvent(QMouseEvent* event) {
  if (!held_span_) return;
  const double share = (event->position().x() - plot_area().left()) / plot_area().width();
  const double value = std::lerp(held_span_->low, held_span_->high, std::clamp(share, 0.0, 1.0));
  session_.change_view([&](ViewState& view) {
    Levels next = levels();
    (handle_ == Handle::low    ? next.low
     : handle_ == Handle::high ? next.high
                               : view.channels[view.cursor.c].threshold) = value;
    if (handle_ != Handle::threshold) set_levels(view, document_.input()->image->info(), next);
  });
}

void HistogramView::mouseReleaseEvent(QMouseEvent* /*event*/) {
  held_span_.reset();
  update();
}

const Levels& HistogramView::levels() const {
  return levels_in_use(document_.view())[document_.view().cursor.c];
}

Levels HistogramView::span() const {
  if (held_span_) return *held_span_;
  const Levels counted = document_.input()->histograms[document_.view().cursor.c].counted;
  const Levels near = Levels::of_window(2.5 * levels().window(), levels().level());
  if (2 * near.window() > counted.window() || !(near.low < near.high)) return counted;
  return {std::min(levels().low, std::max(near.low, counted.low)),
          std::max(levels().high, std::min(near.high, counted.high))};
}

QRectF HistogramView::plot_area() const {
  return QRectF(rect()).adjusted(kHandle + 1, 0, -kHandle - 1, -2 * kHandle - 1);
}

double HistogramView::x_of(double value) const {
  const Levels axis = span();
  return plot_area().left() +
         plot_area().width() * std::clamp((value - axis.low) / axis.window(), 0.0, 1.0);
}

}  // namespace quell::ui
