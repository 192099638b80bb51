#include "ui/view/panes.h"

#include <algorithm>
#include <cmath>

namespace quell::ui {
namespace {

constexpr double kGap = 4;

std::vector<Side> sides_of(CompareMode mode) {
  switch (mode) {
    case CompareMode::split:
      return {Side::split};
    case CompareMode::side_by_side:
      return {Side::before, Side::after};
    case CompareMode::after:
      return {Side::after};
    case CompareMode::residual:
      return {Side::residual};
    default:
      return {Side::before, Side::after, Side::residual};
  }
}

/// Lengths along x, y and z, in widths of a voxel.
struct Proportions {
  std::array<double, 3> voxel{}, image{};

  explicit Proportions(const ImageInfo& info) {
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] = voxel_size(info, axis) / voxel_size(info, 0);
      image[axis] = voxel[axis] * along(info.sizes, axis);
    }
  }
};

/// XY with ZY to its right and XZ below, so that shared axes line up; or all in a row, where that
/// shows them larger.
void add_three_planes(std::vector<Pane>& panes, Side side, const QRectF& cell,
                      const Proportions& lengths) {
  const auto [x, y, true_depth] = lengths.image;
  // A thin volume still gets enough room to work in.
  const double z = std::max(true_depth, std::min(x, y) / 5);
  const auto add = [&](Plane plane, double left, double top, double right, double bottom) {
    const QRectF frame(cell.left() + left * cell.width(), cell.top() + top * cell.height(),
                       (right - left) * cell.width(), (bottom - top) * cell.height());
    panes.push_back({side, plane, frame.adjusted(left > 0 ? kGap : 0, top > 0 ? kGap : 0, 0, 0)});
  };
  if (std::min(cell.width() / (2 * x + z), cell.height() / std::max(y, z)) >
      std::min(cell.width() / (x + z), cell.height() / (y + z))) {
    const double first = x / (2 * x + z);
    add(Plane::xy, 0, 0, first, 1);
    add(Plane::zy, first, 0, 1 - first, 1);
    add(Plane::xz, 1 - first, 0, 1, 1);
  } else {
    const double across = x / (x + z), down = y / (y + z);
    add(Plane::xy, 0, 0, across, down);
    add(Plane::zy, across, 0, 1, down);
    add(Plane::xz, 0, down, across, 1);
  }
}

/// The panes with their sides in a row or in a column, and the zoom at which all fit.
PaneLayout arranged(QSizeF area, bool in_a_row, const ViewState& view, const Proportions& lengths) {
  const std::vector<Side> sides = sides_of(view.mode);
  QSizeF cell = area;
  double& shared = in_a_row ? cell.rwidth() : cell.rheight();
  shared = std::floor((shared + kGap) / sides.size() - kGap);
  PaneLayout layout{.zoom = INFINITY};
  QPointF corner;
  for (const Side side : sides) {
    if (view.three_planes) {
      add_three_planes(layout.panes, side, {corner, cell}, lengths);
    } else {
      layout.panes.push_back({side, view.plane, {corner, cell}});
    }
    (in_a_row ? corner.rx() : corner.ry()) += shared + kGap;
  }
  for (Pane& pane : layout.panes) {
    pane.frame = pane.frame.toRect();
    const PlaneAxes axes = axes_of(pane.plane);
    layout.zoom = std::min({layout.zoom, pane.frame.width() / lengths.image[axes.across],
                            pane.frame.height() / lengths.image[axes.down]});
  }
  layout.zoom = std::max(layout.zoom, 1e-6);
  return layout;
}

/// Between the image's order and the screen's, either way.
QPointF mirrored(const Pane& pane, QPointF voxels) {
  return {pane.mirrored_across ? pane.extent.width() - voxels.x() : voxels.x(),
          pane.mirrored_down ? pane.extent.height() - voxels.y() : voxels.y()};
}

}  // namespace

QPointF Pane::to_voxels(QPointF point) const {
  point -= corner;
  return mirrored(*this, {point.x() / voxel.width(), point.y() / voxel.height()});
}

QPointF Pane::to_point(QPointF voxels) const {
  voxels = mirrored(*this, voxels);
  return corner + QPointF(voxels.x() * voxel.width(), voxels.y() * voxel.height());
}

QRectF Pane::to_points(const QRectF& voxels) const {
  return QRectF(to_point(voxels.topLeft()), to_point(voxels.bottomRight())).normalized();
}

QRectF Pane::covered() const { return frame & to_points({{}, extent}); }

std::array<Index, 2> Pane::voxel_at(QPointF point) const {
  const QPointF voxels = to_voxels(point);
  return {static_cast<Index>(std::clamp(voxels.x(), 0.0, extent.width() - 1)),
          static_cast<Index>(std::clamp(voxels.y(), 0.0, extent.height() - 1))};
}

Position Pane::position_at(QPointF point, Position cursor) const {
  const auto [across, down] = voxel_at(point);
  along(cursor, axes_of(plane).across) = across;
  along(cursor, axes_of(plane).down) = down;
  return cursor;
}

Region Pane::region_under(const QRectF& area, Region through) const {
  const QPointF inwards(1e-6, 1e-6);
  const Position from = position_at(area.topLeft() + inwards, through.origin);
  const Position to = position_at(area.bottomRight() - inwards, through.origin);
  for (int axis = 0; axis < 3; ++axis) {
    along(through.origin, axis) = std::min(along(from, axis), along(to, axis));
    along(through.size, axis) = std::abs(along(to, axis) - along(from, axis)) + 1;
  }
  return through;
}

PaneLayout lay_out_panes(QSizeF area, const ViewState& view, const ImageInfo& info) {
  const Proportions lengths(info);
  const PaneLayout row = arranged(area, true, view, lengths);
  const PaneLayout column = arranged(area, false, view, lengths);
  PaneLayout layout = column.zoom > 1.2 * row.zoom ? column : row;
  if (!view.fit) layout.zoom = view.zoom;
  layout.centre = view.centre;
  for (Pane& pane : layout.panes) {
    const auto place = [&](int axis, double middle, double room) {
      // Among three planes, a thin one stays in sight while the others are panned.
      if (view.fit || (view.three_planes && lengths.image[axis] * layout.zoom <= room)) {
        layout.centre[axis] = along(info.sizes, axis) / 2.0;
      }
      const double before = is_mirrored(view, info, axis)
                                ? along(info.sizes, axis) - layout.centre[axis]
                                : layout.centre[axis];
      return std::round(middle - before * lengths.voxel[axis] * layout.zoom);
    };
    const auto [across, down, through] = axes_of(pane.plane);
    pane.voxel = QSizeF(lengths.voxel[across], lengths.voxel[down]) * layout.zoom;
    pane.extent = QSizeF(along(info.sizes, across), along(info.sizes, down));
    pane.mirrored_across = is_mirrored(view, info, across);
    pane.mirrored_down = is_mirrored(view, info, down);
    pane.corner = {place(across, pane.frame.center().x(), pane.frame.width()),
                   place(down, pane.frame.center().y(), pane.frame.height())};
  }
  return layout;
}

}  // namespace quell::ui
