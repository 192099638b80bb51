#pragma once

#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

#include "core/base/portable.h"

// Files that lie in memory, as in /dev/shm. Such a file takes one write() at a time, and making its
// pages costs several times as much as filling them.
namespace quell::io {

/// Whether the file lies in memory, and so many bytes are worth several threads.
bool is_worth_mapping(int descriptor, Index bytes);

/// Copies into the file on all cores. False where that fails, as on a full disk.
bool write_through_map(int descriptor, Index offset, Index count, const std::byte* from);

/// Makes a file's pages on other threads while it lives. It changes no byte.
class PageMaker {
 public:
  PageMaker(int descriptor, Index size);

 private:
  std::atomic<Index> next_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace quell::io
