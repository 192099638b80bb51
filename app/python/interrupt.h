#pragma once

#include <functional>

#include "core/denoise.h"

// Both release the GIL and run Python's signal handlers meanwhile. If one of those raises, as on
// Ctrl+C, they cancel the work and throw its exception.
namespace quell::python {

using Work = std::function<void(Control)>;

/// A thread of its own can be stopped in the middle of a pass. It also takes OpenMP's threads and
/// the choice of GPU with it when it ends, so the caller may fork, and keeps its current device.
void run_on_new_thread(const Work& work);

/// Costs nothing, but looks for signals only between passes.
void run_on_this_thread(const Work& work);

}  // namespace quell::python
