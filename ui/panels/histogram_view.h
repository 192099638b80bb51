#pragma once

#include <QWidget>

#include "ui/common/session.h"

namespace quell::ui {

/// Sets the present channel's levels. Red, green and blue move together, to keep their colours.
void set_levels(Session& session, Levels levels);

/// The present channel's histogram, with a handle for each end of its levels.
class HistogramView : public QWidget {
 public:
  explicit HistogramView(Session& session);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;

 private:
  const Histogram& histogram() const;
  const Levels& levels() const;
  QRectF plot_area() const;
  /// Values beyond the histogram lie at its ends.
  double x_of(double value) const;

  Session& session_;
  Document& document_;
  bool dragging_low_ = false;
};

}  // namespace quell::ui
