#include "ui/view/canvas.h"

#include <QMouseEvent>
#include <QTimer>
#include <cmath>

#include "ui/common/widgets.h"
#include "ui/view/crop_bar.h"
#include "ui/view/pages.h"
#include "ui/view/scene.h"

namespace quell::ui {

Canvas::Canvas(Session& session)
    : session_(session),
      document_(session.document()),
      crop_(new CropBar(this, std::bind_front(&Canvas::end_crop, this))) {
  setObjectName("canvas");
  setAccessibleName("Images");
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  setContextMenuPolicy(Qt::PreventContextMenu);
  setMinimumSize(160, 120);
  for (const Plane plane : {Plane::xy, Plane::xz, Plane::zy}) {
    sliders_[static_cast<int>(plane)] = make_plane_slider(session, plane);
    sliders_[static_cast<int>(plane)]->setParent(this);
  }
  session.watch({Change::input}, [this] {
    drag_.reset();
    if (tool_ == Tool::crop) end_crop(std::nullopt);
  });
  session.watch({Change::input, Change::view}, [this] {
    if (tool_ == Tool::crop && document_.view().volume) end_crop(std::nullopt);
    place_controls();
    report_visible();
  });
  session.watch({Change::view, Change::picture, Change::selection, Change::runs, Change::noise},
                [this] { report_hover(); });
  session.watch({Change::view, Change::selection}, [this] { update(); });
  // A quick preview would have to wait while the old picture was painted again.
  constexpr int kFrameMilliseconds = 16;
  QTimer* const timer = update_timer(this, kFrameMilliseconds);
  session.watch({Change::picture, Change::runs, Change::noise}, [this, timer] {
    if (!document_.pictures.previewer().busy()) {
      timer->stop();
      update();
    } else if (!timer->isActive()) {
      timer->start();
    }
  });
}

PaneLayout Canvas::pane_layout() const {
  if (!document_.input()) return {};
  return lay_out_panes(size(), document_.view(), document_.input()->image->info());
}

void Canvas::set_tool(Tool tool) {
  tool_ = tool;
  drag_.reset();
  tool == Tool::crop ? crop_->start(document_.input()->sizes()) : crop_->hide();
  setFocus();
  update();
}

void Canvas::end_crop(const std::optional<Region>& kept) {
  set_tool(Tool::pan);
  on_crop(kept);
}

QImage Canvas::picture() {
  QImage image(size() * devicePixelRatioF(), QImage::Format_RGB32);
  image.setDevicePixelRatio(devicePixelRatioF());
  render(&image, {}, {}, {});
  return image;
}

void Canvas::set_peeking(bool peeking) {
  peeking_ = peeking;
  update();
}

void Canvas::zoom_by(double factor) {
  if (!document_.input()) return;
  const PaneLayout now = pane_layout();
  const Target target = now.panes.empty()
                            ? Target{.frame = now.volumes.front().frame}
                            : Target{.frame = now.panes.front().frame, .pane = now.panes.front()};
  move_view(target, target.frame.center(), target.frame.center(), factor);
}

void Canvas::zoom_to_actual_size() { zoom_by(1 / devicePixelRatioF() / pane_layout().zoom); }

bool Canvas::handle_key(const QKeyEvent& event) {
  const bool pressed = event.type() == QEvent::KeyPress;
  const Index stride = !pressed ? 0 : event.modifiers().testFlag(Qt::ShiftModifier) ? 5 : 1;
  switch (event.key()) {
    case Qt::Key_Shift:
      set_peeking(pressed && !event.modifiers().testFlag(Qt::ControlModifier));
      return true;
    case Qt::Key_Space:
      space_held_ = pressed;
      return true;
    case Qt::Key_Left:
    case Qt::Key_Comma:
    case Qt::Key_PageDown:
      step_slice(document_.view().plane, -stride);
      return true;
    case Qt::Key_Right:
    case Qt::Key_Period:
    case Qt::Key_PageUp:
      step_slice(document_.view().plane, stride);
      return true;
    case Qt::Key_Return:
    case Qt::Key_Enter:
      if (!pressed || !crop_->box()) return false;
      end_crop(crop_->box());
      return true;
    case Qt::Key_Escape:
      if (!pressed || tool_ != Tool::crop) return false;
      end_crop(std::nullopt);
      return true;
    default:
      return false;
  }
}

void Canvas::release_keys() {
  space_held_ = false;
  set_peeking(false);
}

bool Canvas::event(QEvent* event) {
  // While cropping, Esc puts the tool down and leaves a run alone.
  if (event->type() == QEvent::ShortcutOverride && tool_ == Tool::crop &&
      static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape) {
    event->accept();
    return true;
  }
  return QWidget::event(event);
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
  if (!document_.input()) return;
  QPainter painter(this);
  const PaneLayout layout = pane_layout();
  QRegion between(rect());
  for (const Pane& pane : layout.panes) between -= pane.frame.toRect().adjusted(1, 1, -1, -1);
  for (const QRect& part : between) painter.fillRect(part, kBackdrop.darker(250));
  draw_scene(painter, document_, layout, {peeking_, crop_->box()}, cache_);
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
  place_controls();
  report_visible();
  report_hover();
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::RightButton) return set_peeking(true);
  const auto target = target_at(event->position());
  if (!target) return;
  drag_ = event->button() == Qt::LeftButton ? drag_for(*target, *event) : Drag::pan;
  drag_start_ = drag_last_ = event->position();
  if (target->pane)
    session_.change_view([&](ViewState& view) { view.plane = target->pane->plane; });
  if (drag_ == Drag::selection) document_.pictures.select(std::nullopt);
  if (drag_ == Drag::crop) crop_->press(*target->pane, drag_start_);
  if (drag_ == Drag::crosshair) drag_to(drag_start_);
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  pointer_ = event->position();
  if (drag_) {
    drag_to(*pointer_);
  } else if (const auto target = target_at(*pointer_)) {
    const Drag drag = drag_for(*target, *event);
    setCursor(drag == Drag::divider  ? Qt::SplitHCursor
              : drag == Drag::pan    ? Qt::ArrowCursor
              : drag == Drag::turn   ? Qt::OpenHandCursor
              : drag == Drag::levels ? Qt::SizeAllCursor
              : drag == Drag::crop   ? crop_->cursor_at(*target->pane, *pointer_)
                                     : Qt::CrossCursor);
  }
  report_hover();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  if (event->button() == Qt::RightButton) return set_peeking(false);
  drag_.reset();
}

void Canvas::wheelEvent(QWheelEvent* event) {
  const auto target = target_at(event->position());
  if (!target) return;
  constexpr int kNotch = QWheelEvent::DefaultDeltasPerStep;
  const int turn = event->angleDelta().y();
  if (target->pane && event->modifiers().testFlag(Qt::ControlModifier) != wheel_steps_slices_) {
    wheel_remainder_ += turn;
    step_slice(target->pane->plane, wheel_remainder_ / kNotch);
    wheel_remainder_ %= kNotch;
  } else {
    move_view(*target, event->position(), event->position(), std::pow(1.25, 1.0 * turn / kNotch));
  }
}

void Canvas::leaveEvent(QEvent* /*event*/) {
  pointer_.reset();
  report_hover();
}

std::optional<Canvas::Target> Canvas::target_at(QPointF point) const {
  const PaneLayout now = pane_layout();
  for (const Pane& pane : now.panes) {
    if (pane.frame.contains(point)) return Target{pane.side, pane.frame, pane};
  }
  for (const VolumePane& pane : now.volumes) {
    if (pane.frame.contains(point)) return Target{pane.side, pane.frame};
  }
  return std::nullopt;
}

Canvas::Drag Canvas::drag_for(const Target& target, const QMouseEvent& event) const {
  const ViewState& view = document_.view();
  if (space_held_) return Drag::pan;
  if (event.modifiers().testFlag(Qt::ControlModifier)) return Drag::levels;
  if (tool_ == Tool::crop && target.pane) return Drag::crop;
  if (target.side == Side::split && is_on_divider(event.position(), target.frame, view))
    return Drag::divider;
  if (!target.pane) return Drag::turn;
  if (tool_ != Tool::pan) return Drag::selection;
  return view.three_planes ? Drag::crosshair : Drag::pan;
}

void Canvas::drag_to(QPointF point) {
  const auto target = target_at(drag_start_);
  const QPointF from = std::exchange(drag_last_, point), moved = point - from;
  if (!target) return;
  const std::optional<Pane>& pane = target->pane;
  // A key may have brought up the 3D view since the drag began.
  if (!pane && (drag_ == Drag::crosshair || drag_ == Drag::selection || drag_ == Drag::crop))
    return;
  switch (*drag_) {
    case Drag::pan:
      return move_view(*target, from, point, 1);
    case Drag::turn:
      return session_.change_view([&](ViewState& view) {
        constexpr double kDegreesPerPoint = 0.4;
        view.camera.turn += kDegreesPerPoint * moved.x();
        view.camera.tilt += kDegreesPerPoint * moved.y();
        if (view.playing == Playing::turning) view.playing = Playing::nothing;
      });
    case Drag::divider:
      return session_.change_view([&](ViewState& view) {
        view.split = (point.x() - target->frame.left()) / target->frame.width();
      });
    case Drag::levels:
      return session_.change_view([&](ViewState& view) {
        constexpr double kPointsPerWindow = 300;
        const Levels now = levels_in_use(view)[view.cursor.c];
        set_levels(view, document_.input()->image->info(),
                   Levels::of_window(now.window() * std::exp(moved.x() / kPointsPerWindow),
                                     now.level() + now.window() * moved.y() / kPointsPerWindow));
      });
    case Drag::crosshair:
      return session_.change_view(
          [&](ViewState& view) { view.cursor = pane->position_at(point, view.cursor); });
    case Drag::selection:
      return document_.pictures.select(
          Selection{tool_ == Tool::line ? Selection::Kind::line : Selection::Kind::region,
                    pane->plane, pane->voxel_at(drag_start_), pane->voxel_at(point)});
    case Drag::crop:
      crop_->drag_to(*pane, point);
      return update();
  }
}

void Canvas::move_view(const Target& target, QPointF from, QPointF to, double factor) {
  const PaneLayout now = pane_layout();
  const QPointF middle = target.frame.center();
  session_.change_view([&](ViewState& view) {
    if (!target.pane) {
      Camera& camera = view.camera;
      const double side = std::max(1.0, std::min(target.frame.width(), target.frame.height()));
      const double zoom = std::clamp(camera.zoom * factor, kLeastCameraZoom, kMostCameraZoom);
      const QPointF held = (from - middle) / side - QPointF(camera.shift[0], camera.shift[1]);
      const QPointF shift = (to - middle) / side - held * zoom / camera.zoom;
      camera = {camera.turn, camera.tilt, zoom, {shift.x(), shift.y()}};
      return;
    }
    const Pane& pane = *target.pane;
    view.fit = false;
    view.zoom = std::clamp(now.zoom * factor, kLeastZoom, kMostZoom);
    view.centre = now.centre;
    const QPointF centre =
        pane.to_voxels(from) - (pane.to_voxels(to) - pane.to_voxels(middle)) * now.zoom / view.zoom;
    view.centre[axes_of(pane.plane).across] = centre.x();
    view.centre[axes_of(pane.plane).down] = centre.y();
  });
}

void Canvas::place_controls() {
  const std::vector<Pane> panes = pane_layout().panes;
  for (const Plane plane : {Plane::xy, Plane::xz, Plane::zy}) {
    const auto first = std::ranges::find(panes, plane, &Pane::plane);
    const QRect room = first == panes.end() ? QRect() : first->strip.toRect();
    sliders_[static_cast<int>(plane)]->setVisible(!room.isEmpty());
    if (!room.isEmpty()) sliders_[static_cast<int>(plane)]->setGeometry(room);
  }
  crop_->move((width() - crop_->width()) / 2, 0);
}

void Canvas::step_slice(Plane plane, Index steps) {
  session_.change_view([&](ViewState& view) {
    if (view.volume) {
      view.camera.turn += 5.0 * steps;
      return;
    }
    const Shape& sizes = document_.input()->sizes();
    const int axis = axes_of(plane).through;
    // A film has no slices, so the same keys step through its frames.
    Index& index = sizes.z == 1 ? view.cursor.t : along(view.cursor, axis);
    index = std::clamp<Index>(index + steps, 0, (sizes.z == 1 ? sizes.t : along(sizes, axis)) - 1);
  });
}

void Canvas::report_visible() {
  std::vector<Region> regions;
  std::array<double, 3> pixels_per_voxel{1, 1, 1};
  for (const Pane& pane : pane_layout().panes) {
    pixels_per_voxel[axes_of(pane.plane).across] = pane.voxel.width() * devicePixelRatioF();
    pixels_per_voxel[axes_of(pane.plane).down] = pane.voxel.height() * devicePixelRatioF();
    if (pane.covered().isEmpty()) continue;
    const Region region = pane.region_under(
        pane.covered(), shown_channels(document_.view(), document_.input()->image->info()));
    if (std::ranges::count(regions, region) == 0) regions.push_back(region);
  }
  document_.pictures.set_visible(regions, pixels_per_voxel);
}

void Canvas::report_hover() {
  const auto target = pointer_ ? target_at(*pointer_) : std::nullopt;
  const auto pane = target ? target->pane : std::nullopt;
  if (!pane || !pane->covered().contains(*pointer_)) return on_hover(std::nullopt);
  const Position at = pane->position_at(*pointer_, document_.view().cursor);
  document_.pictures.point_at(at);
  on_hover(at);
}

}  // namespace quell::ui
