#pragma once

#include "ui/document/document.h"
#include "ui/plots/plot.h"

namespace quell::ui {

/// One solve's history, and how to draw it.
struct Course {
  Curve look;
  std::span<const Checkpoint> history;
  const PsnrCurve* psnr = nullptr;
};

Course course_of(const Run& run);

/// The relative change first, then those of energy, duality gap and PSNR that any course has.
std::vector<Chart> convergence_charts(const std::vector<Course>& courses, bool against_time,
                                      double epsilon);

}  // namespace quell::ui
