#pragma once

#include <list>

#include "core/denoise.h"
#include "io/jobs/destination.h"

namespace quell {

struct OpenedImage {
  std::shared_ptr<const ImageFile> image;
  FilesRead files;
};

/// Reads only the header. The reader's cache keeps to its share of `memory_limit`, as one of
/// `image_count` images. Throws as open_image() does.
OpenedImage open_input(const std::filesystem::path& path, const ReadOptions& options,
                       Index memory_limit = 0, Index image_count = 1);

/// A guide, a mask or a reference, as `role` says, for the image `input` that was read with
/// `options`. It shares the crop and the spacing, and the axes and raw layout where those apply.
/// `options.dataset` is its own. One on another grid is resampled through the two headers. Throws
/// UsageError where that is not possible, and for a reference, which is never resampled.
OpenedImage open_named_input(const std::filesystem::path& path, const std::string& role,
                             ReadOptions options, const ImageInfo& input, Index memory_limit = 0,
                             Index image_count = 2);

/// How to make a job of a file, and a file of its result.
struct JobSettings {
  Recipe recipe;
  ReadOptions read;
  /// ReadOptions::dataset for each named input.
  std::map<std::string, std::string> input_datasets;
  /// In place of the recipe's own.
  std::optional<Crop> noise_region;
  Index memory_limit = 0;
  /// Where the recipe was read from, so that nothing replaces it.
  std::filesystem::path recipe_file;
  WriteOptions write;
  /// As in Destination.
  bool resume = false, keeps_type = false;
};

/// A job, and the images that it points to.
class OpenedJob {
 public:
  /// Reads only headers.
  OpenedJob(const std::filesystem::path& input, JobSettings settings);

  /// Reads the images into memory if they take only a small share of it.
  void preload(const std::stop_token& stop, const std::function<void(double)>& progress = {});

  /// One that an earlier job took of the same files.
  void adopt(Survey survey) { job_.survey = std::move(survey); }

  const Job& job() const { return job_; }
  const JobSettings& settings() const { return settings_; }
  const std::vector<FilesRead>& inputs() const { return inputs_; }
  Destination destination(const std::filesystem::path& path) const {
    return {path, settings_.write, inputs_, settings_.resume, settings_.keeps_type};
  }

 private:
  const Source* keep(OpenedImage opened);

  JobSettings settings_;
  std::vector<std::shared_ptr<const ImageFile>> images_;
  std::vector<FilesRead> inputs_;
  std::list<Image> loaded_;
  Job job_;
};

}  // namespace quell
