#pragma once

#include <QObject>

#include "ui/document/document.h"

class QWidget;

namespace quell::ui {

/// A document in Qt's event loop. Widgets hear of its changes afterwards and in one batch, so they
/// never see it half changed and may change it again.
class Session : public QObject {
 public:
  explicit Session(std::shared_ptr<Devices> devices);

  Document& document() { return document_; }
  /// Calls `update` soon, and after each of `changes`.
  void watch(std::initializer_list<Change> changes, std::function<void()> update);
  /// Repaints a widget that shows the picture. It waits a moment for a preview that is on its way,
  /// which would otherwise have to wait for the old picture to be painted again.
  void repaint_after(std::initializer_list<Change> changes, QWidget& widget);
  /// Turns whatever `action` throws into a notice.
  void attempt(const std::function<void()>& action) const;
  void change_view(const std::function<void(ViewState&)>& change);
  void change_recipe(const std::function<void(Recipe&)>& change);

  std::function<void(const Notice&)> notify = [](const Notice&) {};
  std::function<void(const OpenQuestion&)> ask = [](const OpenQuestion&) {};

 private:
  struct Watcher {
    unsigned changes;
    std::function<void()> update;
  };

  void mark(unsigned changes);
  void announce();

  std::vector<Watcher> watchers_;
  unsigned pending_ = 0;
  Document document_;
};

}  // namespace quell::ui
