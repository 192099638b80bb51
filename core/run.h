#pragma once

#include "core/resolve.h"

namespace quell {

/// Carries out a plan, part by part: in memory, streamed, or shared among a team.
Report run(const Job& job, Plan plan, Sink& output, Backend& backend, const Control& control);

}  // namespace quell
