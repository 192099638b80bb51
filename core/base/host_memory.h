#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string>

#include "core/base/portable.h"

namespace quell {

/// An amount this small is assumed to be free, without asking the system.
constexpr Index kSmallMemory = Index{64} << 20;

/// The readers' caches of decoded data may take up to 1/kCacheShare of a memory limit.
constexpr Index kCacheShare = 4;

struct FreeBytes {
  void operator()(std::byte* bytes) const { std::free(bytes); }
};
using HostBytes = std::unique_ptr<std::byte[], FreeBytes>;

/// Uninitialised memory, aligned for any vector. Throws OutOfMemory rather than overcommit.
HostBytes allocate_host(Index bytes);

/// For fresh memory that is about to be filled: faulting in small pages takes longer than that.
void prefer_huge_pages(void* memory, Index bytes);

/// For a process whose threads each run many small jobs. Memory that one frees stays for its next,
/// since mapping it anew holds up all the others.
void keep_freed_memory();

/// What this process can still take, given the machine, its cgroups and its own limits.
Index available_host_memory();

/// For messages: "1.5 GB".
std::string format_bytes(Index bytes);

}  // namespace quell
