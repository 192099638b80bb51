#include "io/base/memory_file.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstring>

#include "core/base/host_limits.h"
#include "io/base/parallel.h"

namespace quell::io {
namespace {

constexpr Index kPart = Index{2} << 20;
/// More only wait for each other in the kernel.
constexpr int kMakers = 4;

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
  return std::make_unique<MemoryFile>(static_cast<std::byte*>(map), size);
}

template <class Use>
bool MemoryFile::visit(Index start, Index end, Use use) const {
  // Unlike a store, this fails without a signal where there is no room. RHEL 8's headers lack it.
  // Asking to read maps many pages at once, and they can be written all the same.
  constexpr int kPopulateForReading = 22;
  if (madvise(map_ + start, end - start, kPopulateForReading) != 0) return false;
  use();
  // Else one thread would undo it all at the end, and it would count as the program's memory.
  madvise(map_ + start, end - start, MADV_DONTNEED);
  return true;
}

MemoryFile::MemoryFile(std::byte* map, Index size) : map_(map), size_(size) {
  const auto make = [this](const std::stop_token& stop) {
    for (Index at = 0; !stop.stop_requested() && (at = next_made_.fetch_add(kPart)) < size_;) {
      if (!visit(at, std::min(at + kPart, size_), [] {})) return;
    }
  };
  while (std::ssize(makers_) < kMakers) makers_.emplace_back(make);
}

MemoryFile::~MemoryFile() {
  makers_.clear();
  munmap(map_, size_);
}

bool MemoryFile::write(Index offset, Index count, const std::byte* from) const {
  if (count < kBytesForThreads || offset + count > size_) return false;
  const Index first = offset / kPart * kPart;
  std::atomic<bool> worked = true;
  parallel_for(divide_up(offset + count - first, kPart), [&](Index i) {
    const Index start = first + i * kPart, at = std::max(start, offset),
                end = std::min(start + kPart, offset + count);
    if (!visit(start, end, [&] { std::memcpy(map_ + at, from + (at - offset), end - at); }))
      worked = false;
  });
  return worked;
}

}  // namespace quell::io
