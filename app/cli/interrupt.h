#pragma once

#include <stop_token>

namespace quell::cli {

/// From now on Ctrl+C, SIGTERM and SIGHUP request a stop, so that the command unwinds and removes
/// its unfinished files. Call once, before Quell starts any other thread.
std::stop_token stop_on_interrupt();

}  // namespace quell::cli
