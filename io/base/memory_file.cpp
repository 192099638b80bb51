#include "io/base/memory_file.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstring>

#include "core/base/host_limits.h"
#include "io/base/parallel.h"

namespace quell::io {
namespace {

constexpr Index kPart = Index{2} << 20, kMadeAtOnce = Index{32} << 20;
/// Meanwhile no other thread can map memory, as CUDA and a new thread must.
constexpr Index kPopulatedAtOnce = Index{64} << 10;
/// More only wait for each other in the kernel.
constexpr int kMakingThreads = 4;

/// Bytes of a file from a multiple of kPart on.
class Map {
 public:
  Map(int descriptor, Index first, Index end)
      : first_(first),
        end_(end),
        bytes_(mmap(nullptr, end - first, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, first)) {}
  Map(const Map&) = delete;
  Map& operator=(const Map&) = delete;
  ~Map() {
    if (bytes_ != MAP_FAILED) munmap(bytes_, end_ - first_);
  }

  /// Calls `use` with the part that begins at `offset` and its end. False if it has no pages.
  template <class Use>
  bool visit(Index offset, Use use) const {
    // Unlike a store, this fails without a signal where there is no room. RHEL 8's headers lack it.
    // Asking to read maps many pages at once, and they can be written all the same.
    constexpr int kPopulateForReading = 22;
    if (bytes_ == MAP_FAILED) return false;
    std::byte* const part = static_cast<std::byte*>(bytes_) + (offset - first_);
    const Index length = std::min(kPart, end_ - offset);
    for (Index at = 0; at < length; at += kPopulatedAtOnce) {
      if (madvise(part + at, std::min(kPopulatedAtOnce, length - at), kPopulateForReading) != 0)
        return false;
    }
    use(part, offset + length);
    // Else one thread would undo it all at the end, and it would count as the program's memory.
    madvise(part, length, MADV_DONTNEED);
    return true;
  }

 private:
  Index first_, end_;
  void* bytes_;
};

}  // namespace

bool is_worth_mapping(int descriptor, Index bytes) {
  struct statfs system{};
  return bytes >= kBytesForThreads && default_threads() >= kMakingThreads &&
         fstatfs(descriptor, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

bool write_through_map(int descriptor, Index offset, Index count, const std::byte* from) {
  const Index first = offset / kPart * kPart;
  const Map map(descriptor, first, offset + count);
  std::atomic<bool> worked = true;
  parallel_for(divide_up(offset + count - first, kPart), [&](Index i) {
    const Index start = first + i * kPart, at = std::max(start, offset);
    const auto fill = [&](std::byte* part, Index end) {
      std::memcpy(part + (at - start), from + (at - offset), end - at);
    };
    if (!map.visit(start, fill)) worked = false;
  });
  return worked;
}

PageMaker::PageMaker(int descriptor, Index size) {
  const auto make = [this, descriptor, size](const std::stop_token& stop) {
    for (Index first = 0; (first = next_.fetch_add(kMadeAtOnce)) < size;) {
      const Index end = std::min(first + kMadeAtOnce, size);
      const Map map(descriptor, first, end);
      for (Index at = first; at < end; at += kPart) {
        if (stop.stop_requested() || !map.visit(at, [](std::byte*, Index) {})) return;
      }
    }
  };
  while (std::ssize(threads_) < kMakingThreads) threads_.emplace_back(make);
}

}  // namespace quell::io
