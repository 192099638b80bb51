#pragma once

#include <stop_token>

namespace quell::cli {

/// From now on Ctrl+C, SIGTERM and SIGHUP request a stop, so that the command unwinds and removes
/// its unfinished files. Call once, before any other thread starts.
std::stop_token stop_on_interrupt();

}  // namespace quell::cli
