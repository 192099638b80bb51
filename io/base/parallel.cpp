#include "io/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <list>
#include <mutex>
#include <thread>

#include "core/base/host_limits.h"

namespace quell::io {
namespace {

/// Threads that sleep between calls. Idle OpenMP workers would spin and slow the writing that
/// follows, and a new thread must wait for its stack while others fill a mapped file.
class Helpers {
 public:
  /// Runs `work` here and on up to `count` others, and returns when all have ended it.
  void share(Index count, const std::function<void()>& work) {
    std::unique_lock lock(mutex_);
    for (; unpromised_ < count; ++unpromised_) std::thread([this] { serve(); }).detach();
    unpromised_ -= count;
    const auto call = calls_.insert(calls_.end(), {work, count});
    lock.unlock();
    wanted_.notify_all();
    work();
    lock.lock();
    call->places = 0;
    ended_.wait(lock, [&] { return call->running == 0; });
    calls_.erase(call);
    unpromised_ += count;
  }

 private:
  struct Call {
    const std::function<void()>& work;
    Index places = 0, running = 0;
  };

  [[noreturn]] void serve() {
    for (std::unique_lock lock(mutex_);;) {
      const auto call = std::ranges::find_if(calls_, &Call::places);
      if (call == calls_.end()) {
        wanted_.wait(lock);
        continue;
      }
      --call->places;
      ++call->running;
      lock.unlock();
      call->work();
      lock.lock();
      if (--call->running == 0) ended_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable wanted_, ended_;
  std::list<Call> calls_;
  Index unpromised_ = 0;
};

}  // namespace

void parallel_for(Index count, const std::function<void(Index)>& action) {
  constexpr Index kMostThreads = 16;
  // Never destroyed, since its threads never end.
  static Helpers& helpers = *new Helpers;
  thread_local bool is_worker = false;

  std::atomic<Index> next = 0, failed_at = count;
  std::exception_ptr failure;
  std::mutex mutex;
  const auto work = [&] {
    const bool was_worker = is_worker;
    is_worker |= count > 1;
    for (Index i = next++; i < failed_at; i = next++) {
      try {
        action(i);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (i > failed_at) break;
        failed_at = i;
        failure = std::current_exception();
      }
    }
    is_worker = was_worker;
  };
  const Index threads = is_worker ? 1 : std::min<Index>({count, default_threads(), kMostThreads});
  threads > 1 ? helpers.share(threads - 1, work) : work();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace quell::io
