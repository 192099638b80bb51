#include <cstring>

#include "app/python/memory.h"

namespace quell::python {
namespace {

class HostMemory final : public Memory {
 public:
  void wait() const override {}

  void copy(std::byte* to, const std::byte* from, const Rows& rows) const override {
    for (Index row = 0; row < rows.count; ++row)
      std::memcpy(to + row * rows.to_pitch, from + row * rows.from_pitch, rows.bytes);
  }

  void gather(std::byte* to, const std::byte* from, Index width,
              std::span<const Index> numbers) const override {
    for (Index i = 0; i < std::ssize(numbers); ++i)
      std::memcpy(to + i * width, from + numbers[i] * width, width);
  }
};

}  // namespace

std::unique_ptr<Memory> host_memory() { return std::make_unique<HostMemory>(); }

}  // namespace quell::python
