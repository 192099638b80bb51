#pragma once

#include "core/executor.h"
#include "gpu/march_launch.h"
#include "gpu/staging.h"

namespace quell::gpu {

/// For small results, which kernels may write directly.
struct Mailbox {
  static constexpr Index kBytes = 4096;

  PinnedBytes bytes = allocate_pinned(kBytes);
  Event filled = make_event();
};

/// What an executor works with besides its fields. Making it takes longer than a small solve.
struct Desk {
  Stream stream;
  /// Used in turn, since one checkpoint may be on its way while the last is read.
  Mailbox mailbox, other_mailbox;
  /// Counts what a conversion could not keep.
  DeviceBytes losses;
  bool losses_are_zero = false;
  /// The launches, and the kernel and sizes that they were planned for.
  std::vector<MarchLaunch> launches, measuring_launches;
  std::pair<const void*, std::array<int, 5>> planned{};
};

/// Hands one GPU's desks on from each executor to the next.
class Desks {
 public:
  struct GiveBack {
    Desks* desks;

    void operator()(Desk* desk) const;
  };
  using Loan = std::unique_ptr<Desk, GiveBack>;

  Loan borrow(const Device& device);

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Desk>> spare_;
};

/// The device, the staging and the desks must outlive it.
std::unique_ptr<Executor> make_executor(const Layout& layout, const Kernels& kernels,
                                        const Device& device, Staging& staging, Desks& desks);

/// The fields and the tallies.
Index executor_bytes(const Layout& layout);

}  // namespace quell::gpu
