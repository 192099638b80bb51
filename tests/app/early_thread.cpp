#include <unistd.h>

#include <thread>

namespace {

/// Starts a thread before main(), as OpenBLAS does wherever it stands behind OpenCV.
[[gnu::constructor]] void start_thread() {
  std::thread([] {
    for (;;) pause();
  }).detach();
}

}  // namespace
