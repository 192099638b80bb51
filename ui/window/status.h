#pragma once

#include <QFrame>
#include <QStatusBar>

#include "ui/common/actions.h"
#include "ui/common/session.h"
#include "ui/common/widgets.h"
#include "ui/view/canvas.h"

namespace quell::ui {

/// A warning or an error above the images, which stays until it is closed and blocks nothing.
class Banner : public QFrame {
 public:
  Banner();

  void show_notice(const Notice& notice);

 private:
  QLabel* text_;
};

/// The values under the pointer, the zoom, and the progress of whatever is running.
void fill_status_bar(QStatusBar* bar, Session& session, const Actions& actions, Canvas* canvas);

}  // namespace quell::ui
