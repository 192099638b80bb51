#pragma once

#include "cpu/plane_kernel.h"
#include "cpu/sweep_kernel.h"

namespace quell::cpu {

template <class Scheme, class Arch>
Kernels kernels_of() {
  using namespace stencil;
  Kernels kernels;
  kernels.sweeps[kStartSweep] = run_sweep<Scheme, typename Scheme::Start, Arch>;
  kernels.sweeps[kOutputSweep] = run_sweep<Scheme, typename Scheme::Output, Arch>;
  kernels.measure = run_measure<Scheme, Arch>;
  for_constants<kStageCount<Scheme>>([&]<int Stage>(Constant<Stage>) {
    if constexpr (Marches<Scheme>) {
      constexpr Span kFused = fused_with(kFootprint<Scheme>, Stage);
      kernels.stages[Stage] = run_planes<Scheme, Stage, Stage + 1, false, Arch>;
      if constexpr (kFused.first == Stage)
        kernels.inner_stages[Stage] = run_planes<Scheme, Stage, kFused.end, true, Arch>;
    } else {
      kernels.sweeps[kFirstStageSweep + Stage] = run_sweep<Scheme, StageOf<Scheme, Stage>, Arch>;
    }
  });
  return kernels;
}

}  // namespace quell::cpu
