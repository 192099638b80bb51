#pragma once

#include <future>
#include <optional>

#include "app/cli/recipe_flags.h"
#include "core/denoise.h"
#include "core/devices.h"
#include "io/atomic_file.h"
#include "io/open.h"
#include "io/write.h"

// What `denoise` and `compare` share: their flags, and the way from those to a Job.
namespace quell::cli {

struct JobFlags {
  std::string input;
  RecipeFlags recipe;
  std::optional<Crop> noise_region;
  ReadOptions read;
  WriteOptions write;
  std::string guide_dataset;
  std::string device = "auto";
  int threads = 0;
  Index memory_limit = 0;
  std::string report;
  bool quiet = false;

  /// All but the input. This object must outlive the options.
  void add_to(std::vector<Option>& options);
};

/// Opens the device on another thread, since starting CUDA takes as long as reading most files.
std::future<OpenedBackend> open_device_meanwhile(const std::string& device, int threads);

/// The --report file, made before the solve so that no work is lost on an unwritable one. `output`
/// is the other file that the command writes. Null without the flag.
std::unique_ptr<AtomicFile> create_report(const JobFlags& flags, const std::string& output);

/// A job, and the images that it points to.
class OpenedJob {
 public:
  /// Reads only headers.
  OpenedJob(const JobFlags& flags, Recipe recipe);

  /// Reads the images into memory if they take only a small share of it. Returns the seconds spent.
  double preload(const std::stop_token& stop, bool quiet);

  const Job& job() const { return job_; }

 private:
  std::unique_ptr<ImageFile> input_, guide_;
  std::optional<Image> loaded_input_, loaded_guide_;
  Job job_;
};

}  // namespace quell::cli
