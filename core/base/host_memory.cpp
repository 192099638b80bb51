#include "core/base/host_memory.h"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/host_limits.h"

namespace quell {
namespace {

constexpr Index kHugePage = Index{2} << 20;
constexpr Index kWorthChecking = Index{256} << 20;

}  // namespace

Index available_host_memory() { return memory_within_limits(); }

void prefer_huge_pages(void* memory, Index bytes) {
  auto room = static_cast<std::size_t>(bytes);
  if (std::align(kHugePage, kHugePage, memory, room) != nullptr)
    madvise(memory, room, MADV_HUGEPAGE);
}

void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, kSmallMemory / 2);
  mallopt(M_TRIM_THRESHOLD, kSmallMemory);
}

HostBytes allocate_host(Index bytes) {
  const Index alignment = bytes >= kHugePage ? kHugePage : 64;
  HostBytes memory;
  if (bytes < kWorthChecking || bytes <= available_host_memory()) {
    const Index padded = round_up(std::max<Index>(bytes, 1), alignment);
    memory.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, padded)));
  }
  if (!memory) {
    throw OutOfMemory(
        fmt::format("There is too little free memory: {} more is needed.", format_bytes(bytes)));
  }
  prefer_huge_pages(memory.get(), bytes);
  return memory;
}

std::string format_bytes(Index bytes) {
  if (bytes < 1000) return fmt::format("{} bytes", bytes);
  auto value = static_cast<double>(bytes) / 1000;
  const char* prefix = "kMGTPE";
  for (; value >= 999.5; value /= 1000) ++prefix;
  return fmt::format("{:.3g} {}B", value, *prefix);
}

}  // namespace quell
