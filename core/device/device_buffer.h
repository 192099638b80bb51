#pragma once

#include <cstddef>

#include "core/base/portable.h"

namespace quell {

/// Memory on a device that samples wait in, so that another thread moves them while it solves.
class DeviceBuffer {
 public:
  virtual ~DeviceBuffer() = default;

  /// A solver takes this where it takes the host's memory.
  virtual std::byte* bytes() = 0;
  /// Both return when the bytes have arrived. `to` may lie on the device too.
  virtual void upload(const std::byte* from, Index count) = 0;
  virtual void download(std::byte* to, Index count) = 0;
};

}  // namespace quell
