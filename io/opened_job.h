#pragma once

#include "core/denoise.h"
#include "io/open.h"

namespace quell {

/// How to make a job of a file.
struct JobSettings {
  /// Its `guide` names the guide's file.
  Recipe recipe;
  ReadOptions read;
  std::string guide_dataset;
  /// In place of the recipe's own.
  std::optional<Crop> noise_region;
  Index memory_limit = 0;
};

/// Throws UsageError if the method needs a guide and the recipe names none, or the reverse.
void check_guide(const Recipe& recipe);

/// A job, and the images that it points to.
class OpenedJob {
 public:
  /// Reads only headers.
  OpenedJob(const std::filesystem::path& input, const JobSettings& settings);

  /// Reads the images into memory if they take only a small share of it. Returns the seconds spent.
  double preload(const std::stop_token& stop, const std::function<void(double)>& progress = {});

  const Job& job() const { return job_; }
  /// For Destination::origin.
  const std::string& origin() const { return origin_; }
  /// What opening the files found that the user should see.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::unique_ptr<ImageFile> input_, guide_;
  std::optional<Image> loaded_input_, loaded_guide_;
  std::string origin_;
  std::vector<std::string> notes_;
  Job job_;
};

}  // namespace quell
