#pragma once

#include "core/executor.h"
#include "gpu/kernels.h"
#include "gpu/staging.h"

namespace quell::gpu {

/// The device and the staging must outlive it.
std::unique_ptr<Executor> make_executor(const Layout& layout, const Kernels& kernels,
                                        const Device& device, Staging& staging);

/// The fields and the tallies.
Index executor_bytes(const Layout& layout);

}  // namespace quell::gpu
