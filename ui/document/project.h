#pragma once

#include "ui/document/run_list.h"
#include "ui/document/view_state.h"

namespace quell::ui {

/// What the two sides of the view show: a run's id, or one of these.
constexpr int kOwnInput = 0, kPreview = -1, kReference = -2, kGuide = -3;

struct Shown {
  /// kOwnInput is the input of whatever `after` shows.
  int before = kOwnInput;
  int after = kPreview;

  bool operator==(const Shown&) const = default;
};

/// A day's work without its images, which the origins and recipes bring back.
struct Project {
  std::shared_ptr<const Origin> origin;
  /// The form's settings, with the guide's path.
  Recipe recipe;
  std::vector<Run> runs;
  Shown shown;
  ViewState view;
};

constexpr std::string_view kProjectExtension = ".quell";

/// Paths are stored relative to the project, so that a folder with both can be moved.
void write_project(const std::string& path, const Project& project);
/// Throws Error for a file that is not a project, or is of a newer format.
Project read_project(const std::string& path);

std::string read_text_file(const std::string& path);

}  // namespace quell::ui
