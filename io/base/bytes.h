#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "io/base/fault.h"

namespace quell::io {

static_assert(std::endian::native == std::endian::little);

/// Bytes that are read at any offset, from several threads at once. Failures are Faults.
class Bytes {
 public:
  virtual ~Bytes() = default;

  virtual void read(Index offset, Index count, std::byte* into) const = 0;
  /// Up to `count` bytes from the start.
  virtual std::string head(Index count) const = 0;
  /// Refuses a file that ends before `end`.
  virtual void require(Index end) const = 0;
  virtual bool is_compressed() const { return false; }

  std::string text(Index offset, Index count) const;
};

class MemoryFile;

class File final : public Bytes {
 public:
  /// For `scratch`, the path is a folder, and the file has no name in it.
  enum class Mode { read, write, scratch };

  explicit File(const std::filesystem::path& path, Mode mode = Mode::read);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() override;

  void read(Index offset, Index count, std::byte* into) const override;
  std::string head(Index count) const override { return text(0, std::min(count, size_)); }
  void require(Index end) const override;
  Index size() const { return size_; }

  void write(Index offset, Index count, const std::byte* from);
  void write(Index offset, std::string_view bytes);
  void resize(Index size);
  /// Says that all of it will be written, so that room for it may be made meanwhile.
  void expect_filling();
  /// Waits until this file, or all on its disk, would survive a loss of power.
  void flush();
  void flush_disk();
  /// False if another process holds the lock. It lasts until the file is closed.
  bool lock();
  /// Network file systems may report a failed write only here.
  void close();

 private:
  int descriptor_;
  Index size_ = 0;
  std::unique_ptr<MemoryFile> in_memory_;
};

/// For large temporary files that belong to no output.
std::filesystem::path scratch_folder();

class MemoryBytes final : public Bytes {
 public:
  explicit MemoryBytes(std::string bytes) : bytes_(std::move(bytes)) {}

  void read(Index offset, Index count, std::byte* into) const override;
  std::string head(Index count) const override { return bytes_.substr(0, count); }
  void require(Index end) const override;

 private:
  std::string bytes_;
};

[[noreturn]] void refuse_as_truncated(Index size, Index needed);

template <class T>
T byte_swapped(T value) {
  auto bytes = std::bit_cast<std::array<std::byte, sizeof(T)>>(value);
  std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

void swap_bytes(std::byte* samples, Index count, Index width);

/// The number at `offset` of a header.
template <class T>
T get(std::string_view bytes, std::size_t offset, bool big_endian = false) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) {
    refuse("its header is truncated");
  }
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return big_endian ? byte_swapped(value) : value;
}

template <class T>
std::string bytes_of(T value, bool big_endian = false) {
  if (big_endian) value = byte_swapped(value);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
void put(std::string& bytes, std::size_t offset, T value, bool big_endian = false) {
  bytes.replace(offset, sizeof value, bytes_of(value, big_endian));
}

inline bool has_at(std::string_view bytes, std::size_t offset, std::string_view mark) {
  return offset <= bytes.size() && bytes.substr(offset).starts_with(mark);
}

}  // namespace quell::io
