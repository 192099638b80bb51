#pragma once

#include <QWidget>

#include "ui/common/session.h"
#include "ui/view/panes.h"

namespace quell::ui {

/// Shows the images, and turns the mouse and keys into changes of the view.
class Canvas : public QWidget {
 public:
  enum class Tool { pan, line, region };

  explicit Canvas(Session& session);

  /// No panes while nothing is open.
  PaneLayout pane_layout() const;
  Tool tool() const { return tool_; }
  void set_tool(Tool tool) { tool_ = tool; }
  void set_wheel_steps_slices(bool steps) { wheel_steps_slices_ = steps; }
  void zoom_by(double factor);
  /// One voxel to each pixel of the screen.
  void zoom_to_actual_size();
  /// For keys that no focused widget wanted. Returns whether the key is one of the view's.
  bool handle_key(const QKeyEvent& event);
  void release_keys();

  /// Called with the voxel under the pointer, if any.
  std::function<void(const std::optional<Position>&)> on_hover = [](const auto&) {};

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  enum class Drag { pan, divider, crosshair, selection };

  void set_peeking(bool peeking);
  std::optional<Pane> pane_at(QPointF point) const;
  Drag drag_for(const Pane& pane, QPointF point) const;
  void drag_to(QPointF point);
  /// Zooms, and moves the voxels that were under `from` to `to`.
  void move_view(const Pane& pane, QPointF from, QPointF to, double factor);
  void step_slice(Plane plane, Index steps);
  void report_visible();
  void report_hover();

  Session& session_;
  Document& document_;
  Tool tool_ = Tool::pan;
  bool wheel_steps_slices_ = false, peeking_ = false, space_held_ = false;
  int wheel_remainder_ = 0;
  std::optional<QPointF> pointer_;
  std::optional<Drag> drag_;
  QPointF drag_start_, drag_last_;
};

}  // namespace quell::ui
