#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <thread>
#include <vector>

#include "core/base/portable.h"

namespace quell::io {

/// A map of a large file that lies in memory, as in /dev/shm. Such a file takes one write() at a
/// time, and making its pages costs several times as much as filling them. So they are made on
/// other threads meanwhile, which changes no byte.
class MemoryFile {
 public:
  /// Null for any other file, and where there are too few cores for it to pay.
  static std::unique_ptr<MemoryFile> of(int descriptor, Index size);

  MemoryFile(std::byte* map, Index size);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  /// Copies on all cores. False where that fails, as on a full disk.
  bool write(Index offset, Index count, const std::byte* from) const;

 private:
  /// Maps the pages from the start of a part up to `end`, and unmaps them after `use`.
  template <class Use>
  bool visit(Index start, Index end, Use use) const;

  std::byte* map_;
  Index size_;
  std::atomic<Index> next_made_ = 0;
  std::vector<std::jthread> makers_;
};

}  // namespace quell::io
