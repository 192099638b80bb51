#pragma once

#include "io/write.h"
#include "ui/document/run_list.h"

namespace quell::ui {

struct Export {
  std::string path;
  /// The input less the result, in place of the result.
  bool residual = false;
  WriteOptions options;
};

/// What would be written, without touching the disk. Throws UsageError.
WritePlan plan_export(const Run& run, const Export& wanted);
/// Writes the file, and returns sentences on what it could not keep.
std::vector<std::string> export_run(const Run& run, const Export& wanted, Task& task);

/// "scan.nii.gz" and "denoised" give "scan_denoised.nii.gz" beside it. An empty `extension` keeps
/// the input's own where that can be written.
std::string suggested_path(const Origin& origin, const std::string& suffix,
                           std::string extension = {});

/// The shell lines that make the same result, with any that make the input.
std::string command_for(const Input& opened, const Recipe& recipe);

}  // namespace quell::ui
