#include "ui/common/session.h"

#include <utility>

#include "ui/jobs/wording.h"

namespace quell::ui {
namespace {

unsigned bit_of(Change change) { return 1U << static_cast<int>(change); }

}  // namespace

Session::Session(std::shared_ptr<Devices> devices)
    : document_(std::move(devices),
                {.wake =
                     [this] {
                       const auto deliver = [this] {
                         document_.deliver();
                         announce();
                       };
                       QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
                     },
                 .changed = [this](Change change) { mark(bit_of(change)); },
                 .notice = [this](const Notice& notice) { notify(notice); },
                 .ask = [this](const OpenQuestion& question) { ask(question); }}) {
  document_.devices.look();
}

void Session::watch(std::initializer_list<Change> changes, std::function<void()> update) {
  unsigned bits = 0;
  for (const Change change : changes) bits |= bit_of(change);
  watchers_.push_back({bits, std::move(update)});
  mark(bits);
}

void Session::attempt(const std::function<void()>& action) const {
  try {
    action();
  } catch (const std::exception& error) {
    notify({Notice::Kind::error, message_of(error)});
  }
}

void Session::change_view(const std::function<void(ViewState&)>& change) {
  if (!document_.input()) return;
  ViewState view = document_.view();
  change(view);
  document_.pictures.set_view(view);
}

void Session::change_recipe(const std::function<void(Recipe&)>& change) {
  attempt([&] {
    Recipe recipe = document_.settings.recipe();
    change(recipe);
    document_.settings.set_recipe(recipe);
  });
}

void Session::mark(unsigned changes) {
  if (pending_ == 0) QMetaObject::invokeMethod(this, [this] { announce(); }, Qt::QueuedConnection);
  pending_ |= changes;
}

void Session::announce() {
  const unsigned changes = std::exchange(pending_, 0);
  for (const Watcher& watcher : watchers_) {
    if ((watcher.changes & changes) != 0) attempt(watcher.update);
  }
}

}  // namespace quell::ui
