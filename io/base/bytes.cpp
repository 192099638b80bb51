#include "io/base/bytes.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>
#include <utility>

#include "io/base/memory_file.h"
#include "io/base/parallel.h"

namespace quell::io {
namespace {

[[noreturn]] void refuse_with_errno() {
  std::string cause = std::generic_category().message(errno);
  cause[0] = static_cast<char>(std::tolower(cause[0]));
  throw Fault(cause);
}

int open_as(const std::filesystem::path& path, File::Mode mode) {
  if (mode == File::Mode::scratch) {
    std::string name = path / ".quell-XXXXXX";
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor >= 0) unlink(name.c_str());
    return descriptor;
  }
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int access = mode == File::Mode::read ? O_RDONLY : O_RDWR | O_CREAT;
  return open(path.c_str(), access | O_CLOEXEC | O_NONBLOCK, 0666);
}

template <class T, class Swap>
void swap_each(std::byte* samples, Index count, Swap swap) {
  for (Index i = 0; i < count; ++i) {
    T value;
    std::memcpy(&value, samples + i * sizeof value, sizeof value);
    value = swap(value);
    std::memcpy(samples + i * sizeof value, &value, sizeof value);
  }
}

}  // namespace

std::string Bytes::text(Index offset, Index count) const {
  if (!is_compressed()) require(offset + count);
  std::string bytes(count, '\0');
  read(offset, count, reinterpret_cast<std::byte*>(bytes.data()));
  return bytes;
}

File::File(const std::filesystem::path& path, Mode mode) : descriptor_(open_as(path, mode)) {
  if (descriptor_ < 0) refuse_with_errno();
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    refuse("it is not a plain file");
  }
  size_ = status.st_size;
}

File::~File() {
  in_memory_.reset();
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::read(Index offset, Index count, std::byte* into) const {
  if (count >= kBytesForThreads) {
    constexpr Index kPart = kBytesForThreads / 2;
    return parallel_for(divide_up(count, kPart), [&](Index i) {
      read(offset + i * kPart, std::min(kPart, count - i * kPart), into + i * kPart);
    });
  }
  for (Index done = 0; done < count;) {
    const Index got = pread(descriptor_, into + done, count - done, offset + done);
    if (got == 0) refuse_as_truncated(lseek(descriptor_, 0, SEEK_END), offset + count);
    if (got < 0 && errno != EINTR) refuse_with_errno();
    done += std::max<Index>(got, 0);
  }
}

void File::require(Index end) const {
  if (end > size_) refuse_as_truncated(size_, end);
}

void File::write(Index offset, Index count, const std::byte* from) {
  if (in_memory_ && in_memory_->write(offset, count, from)) return;
  for (Index done = 0; done < count;) {
    const Index written = pwrite(descriptor_, from + done, count - done, offset + done);
    if (written < 0 && errno != EINTR) refuse_with_errno();
    done += std::max<Index>(written, 0);
  }
  size_ = std::max(size_, offset + count);
}

void File::write(Index offset, std::string_view bytes) {
  write(offset, std::ssize(bytes), reinterpret_cast<const std::byte*>(bytes.data()));
}

void File::resize(Index size) {
  in_memory_.reset();
  if (size != size_ && ftruncate(descriptor_, size) != 0) refuse_with_errno();
  size_ = size;
}

void File::expect_filling() { in_memory_ = MemoryFile::of(descriptor_, size_); }

void File::flush() {
  if (fsync(descriptor_) != 0) refuse_with_errno();
}

void File::flush_disk() {
  if (syncfs(descriptor_) != 0) refuse_with_errno();
}

// Some clusters' file systems have no locks.
bool File::lock() { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void File::close() {
  in_memory_.reset();
  if (::close(std::exchange(descriptor_, -1)) != 0) refuse_with_errno();
}

std::filesystem::path scratch_folder() {
  const char* named = std::getenv("TMPDIR");
  // /tmp is often in memory.
  return named != nullptr && *named != 0 ? named : "/var/tmp";
}

void MemoryBytes::read(Index offset, Index count, std::byte* into) const {
  require(offset + count);
  std::memcpy(into, bytes_.data() + offset, count);
}

void MemoryBytes::require(Index end) const {
  if (end > std::ssize(bytes_)) refuse_as_truncated(std::ssize(bytes_), end);
}

void refuse_as_truncated(Index size, Index needed) {
  refuse("it is truncated, holding {} bytes where at least {} are needed", size, needed);
}

void swap_bytes(std::byte* samples, Index count, Index width) {
  if (width == 2) {
    swap_each<std::uint16_t>(samples, count, [](auto value) { return __builtin_bswap16(value); });
  } else if (width == 4) {
    swap_each<std::uint32_t>(samples, count, [](auto value) { return __builtin_bswap32(value); });
  } else if (width == 8) {
    swap_each<std::uint64_t>(samples, count, [](auto value) { return __builtin_bswap64(value); });
  }
}

}  // namespace quell::io
