#pragma once

#include "app/python/borrowed_image.h"
#include "core/denoise.h"

namespace quell::python {

/// As denoise(), for a job whose `images` lie in the back end's own memory. They pass through the
/// host only for a noise model, despeckling, unusable values, or want of memory.
///
/// Unless Control::history asks for a full report, a glance stands in for the survey where it can.
/// The output must not overlap the inputs, since a job may be run twice.
Report denoise_resident(Job job, Images& images, Backend& backend, const Control& control);

}  // namespace quell::python
