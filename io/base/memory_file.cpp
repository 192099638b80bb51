#include "io/base/memory_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/base/host_limits.h"
#include "io/base/parallel.h"

namespace quell::io {
namespace {

constexpr Index kPart = Index{2} << 20;
/// A stop waits for no more than this, and so does a write() to the same file.
constexpr Index kMadeAtOnce = Index{8} << 20;

}  // namespace

std::unique_ptr<MemoryFile> MemoryFile::of(int descriptor, Index size) {
  struct statfs system{};
  rlimit addresses{};
  if (size < kBytesForThreads || default_threads() < 4 || fstatfs(descriptor, &system) != 0 ||
      system.f_type != TMPFS_MAGIC || getrlimit(RLIMIT_AS, &addresses) != 0 ||
      addresses.rlim_cur != RLIM_INFINITY)
    return nullptr;
  void* const map = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (map == MAP_FAILED) return nullptr;
  return std::make_unique<MemoryFile>(descriptor, static_cast<std::byte*>(map), size);
}

// Making pages through the map would hold up every thread that maps memory, as CUDA's do.
MemoryFile::MemoryFile(int descriptor, std::byte* map, Index size)
    : map_(map), size_(size), maker_([descriptor, size](const std::stop_token& stop) {
        for (Index at = 0; at < size && !stop.stop_requested(); at += kMadeAtOnce) {
          if (fallocate(descriptor, 0, at, std::min(kMadeAtOnce, size - at)) != 0) return;
        }
      }) {}

MemoryFile::~MemoryFile() { munmap(map_, size_); }

bool MemoryFile::write(Index offset, Index count, const std::byte* from) const {
  // Unlike a store, this fails without a signal where there is no room. RHEL 8's headers lack it.
  // Asking to read maps many pages at once, and they can be written all the same.
  constexpr int kPopulateForReading = 22;
  if (count < kBytesForThreads || offset + count > size_) return false;
  const Index first = offset / kPart * kPart;
  std::atomic<bool> worked = true;
  parallel_for(divide_up(offset + count - first, kPart), [&](Index i) {
    const Index start = first + i * kPart, at = std::max(start, offset),
                end = std::min(start + kPart, offset + count);
    if (madvise(map_ + start, end - start, kPopulateForReading) != 0) {
      worked = false;
      return;
    }
    std::memcpy(map_ + at, from + (at - offset), end - at);
    // Else one thread would undo it all at the end, and it would count as the program's memory.
    madvise(map_ + start, end - start, MADV_DONTNEED);
  });
  return worked;
}

}  // namespace quell::io
