#pragma once

#include <cstddef>
#include <memory>
#include <thread>

#include "core/base/portable.h"

namespace quell::io {

/// A map of a large file that lies in memory, as in /dev/shm. Such a file takes one write() at a
/// time, and making its pages costs more than filling them. So another thread makes them meanwhile,
/// which changes no byte. The descriptor must outlive it.
class MemoryFile {
 public:
  /// Null for any other file, and where there are too few cores for it to pay.
  static std::unique_ptr<MemoryFile> of(int descriptor, Index size);

  MemoryFile(int descriptor, std::byte* map, Index size);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  /// Copies on all cores. False where that fails, as on a full disk.
  bool write(Index offset, Index count, const std::byte* from) const;

 private:
  std::byte* map_;
  Index size_;
  std::jthread maker_;
};

}  // namespace quell::io
