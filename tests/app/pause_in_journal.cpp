// Preloaded, this stops the program once its journal holds some work, so that a test finds it under
// way however quick the job is. It names its process, which under mpirun the test does not know.
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

off_t journal_bytes() {
  const char* given = std::getenv("PAUSE_AT_BYTES");
  return given != nullptr ? std::stol(given) : 2000;
}

bool is_journal(int descriptor) {
  const auto path = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
  return path.filename().string().starts_with("journal-");
}

}  // namespace

extern "C" ssize_t pwrite(int fd, const void* buf, size_t n, off_t offset) {
  static std::atomic_flag has_paused;
  if (offset >= journal_bytes() && is_journal(fd) && !has_paused.test_and_set()) {
    dprintf(STDERR_FILENO, "Paused %d\n", getpid());
    raise(SIGSTOP);
  }
  return syscall(SYS_pwrite64, fd, buf, n, offset);
}
