#pragma once

#include "core/device/noise_kernels.h"
#include "gpu/runtime.h"

namespace quell::gpu {

std::unique_ptr<NoiseKernels> make_noise_kernels(const Device& device);

}  // namespace quell::gpu
