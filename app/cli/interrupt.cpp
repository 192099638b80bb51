#include "app/cli/interrupt.h"

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace quell::cli {
namespace {

constexpr std::array kInterruptions{SIGINT, SIGTERM, SIGHUP};

/// A thread that a library started while it loaded, as OpenBLAS does, has not blocked the signals.
void forward_to(std::thread& thread, const sigset_t& signals) {
  static pthread_t receiver;
  receiver = thread.native_handle();
  struct sigaction forward{};
  forward.sa_handler = [](int signal) { pthread_kill(receiver, signal); };
  forward.sa_flags = SA_RESTART;
  for (const int signal : kInterruptions) {
    if (sigismember(&signals, signal) == 1) sigaction(signal, &forward, nullptr);
  }
}

}  // namespace

std::stop_token stop_on_interrupt() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : kInterruptions) {
    // nohup and background jobs ignore some of these, and must go on doing so.
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // Past a limit on file size, a write should fail like any other and not kill the program.
  std::signal(SIGXFSZ, SIG_IGN);

  const std::stop_source source;
  std::thread waiter([signals, source] {
    int signal = 0;
    sigwait(&signals, &signal);
    source.request_stop();
    // One interruption often arrives twice, as from `timeout`. A later one means "now".
    const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    while (std::chrono::steady_clock::now() < patience) sigwait(&signals, &signal);
    std::_Exit(130);
  });
  forward_to(waiter, signals);
  waiter.detach();
  return source.get_token();
}

}  // namespace quell::cli
