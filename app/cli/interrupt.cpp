#include "app/cli/interrupt.h"

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace quell::cli {

std::stop_token stop_on_interrupt() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup and background jobs ignore some of these, and must go on doing so.
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // Past a limit on file size, a write should fail like any other and not kill the program.
  std::signal(SIGXFSZ, SIG_IGN);

  const std::stop_source source;
  std::thread([signals, source] {
    int signal = 0;
    sigwait(&signals, &signal);
    source.request_stop();
    // One interruption often arrives twice, as from `timeout`. A later one means "now".
    const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    while (std::chrono::steady_clock::now() < patience) sigwait(&signals, &signal);
    std::_Exit(130);
  }).detach();
  return source.get_token();
}

}  // namespace quell::cli
