#include "core/base/serial_thread.h"

namespace quell {

std::shared_future<void> SerialThread::post(std::function<void()> action) {
  if (!thread_.joinable()) thread_ = std::jthread([this](const auto& stop) { serve(stop); });
  const std::scoped_lock lock(mutex_);
  changed_.notify_one();
  return tasks_.emplace_back(std::move(action)).get_future();
}

void SerialThread::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace quell
