#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace quell {

/// One thread that runs tasks in turn, and keeps its OpenMP team from one to the next. It starts
/// with the first task. Its end waits for the running one, and drops the rest.
class SerialThread {
 public:
  std::shared_future<void> post(std::function<void()> action);

 private:
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::jthread thread_;
};

}  // namespace quell
