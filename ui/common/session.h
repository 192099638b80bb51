#pragma once

#include <QObject>

#include "ui/document/document.h"

namespace quell::ui {

/// A document in Qt's event loop. Widgets hear of its changes afterwards and in one batch, so they
/// never see it half changed and may change it again.
class Session : public QObject {
 public:
  explicit Session(std::shared_ptr<Devices> devices);

  Document& document() { return document_; }
  /// Calls `update` soon, and after each of `changes`.
  void watch(std::initializer_list<Change> changes, std::function<void()> update);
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
