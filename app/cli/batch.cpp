#include "io/jobs/batch.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <semaphore>
#include <thread>

#include "app/cli/batch_report.h"
#include "app/cli/job_setup.h"
#include "app/devices.h"
#include "core/base/host_limits.h"
#include "core/base/host_memory.h"
#include "core/stream/schedule.h"
#include "io/base/parallel.h"
#include "io/jobs/folder_watch.h"
#include "io/jobs/shared_folder.h"

namespace quell::cli {
namespace {

namespace fs = std::filesystem;
using Status = BatchOutcome::Status;

struct Flags {
  JobFlags job;
  std::vector<fs::path> inputs;
  std::string out_dir, format;
  bool each = false, watch = false, chooses_once = false;
  std::optional<double> settle;
};

void check(const Flags& flags, const Cluster* cluster) {
  if (flags.out_dir.empty()) throw UsageError("batch needs --out-dir, a folder for the results.");
  if (flags.settle && !flags.watch) throw UsageError("--settle applies only with --watch.");
  if (flags.watch && cluster != nullptr) throw UsageError("--watch is for quell, not quell-mpi.");
}

/// Files are dealt by their place in the list. This also keeps a rank from writing before all have
/// listed.
void require_same(const BatchList& list, Cluster& cluster) {
  std::string names;
  for (const BatchItem& item : list.items) names += item.input.string() + '\0';
  const std::optional<int> rank =
      cluster.first_to_differ(std::to_string(std::hash<std::string>()(names)));
  if (!rank) return;
  throw Error(
      fmt::format("Ranks 0 and {} find different inputs; all need the same folders, with no "
                  "files still arriving.",
                  *rank));
}

std::string quoted_list(const std::vector<fs::path>& paths) {
  std::vector<std::string> names(paths.size());
  std::ranges::transform(paths, names.begin(),
                         [](const fs::path& path) { return "'" + path.string() + "'"; });
  return fmt::to_string(fmt::join(names, ", "));
}

std::string place_of(Index item, Index count) { return fmt::format("[{}/{}] ", item + 1, count); }

/// Lets only some of the cores measure noise at once. With all of them busy, a thread that is
/// handed the lock of the results' folder would wait for a core, and every other behind it.
class SurveyTurns {
 public:
  explicit SurveyTurns(int threads) : free_(threads - threads / 8) {}

  std::shared_ptr<void> take() {
    free_.acquire();
    return {nullptr, [this](void* /*nothing*/) { free_.release(); }};
  }

 private:
  std::counting_semaphore<> free_;
};

class BatchRun {
 public:
  BatchRun(const Flags& flags, Cluster* cluster, std::stop_token stop)
      : flags_(flags), cluster_(cluster), stop_(std::move(stop)) {
    BatchSettings settings{flags.job.settings(), flags.out_dir, flags.format};
    settings.chooses_once = flags.chooses_once;
    if (flags.watch) {
      watch_.emplace(flags.inputs, flags.out_dir,
                     flags.settle.value_or(FolderWatch::kUsualSettleSeconds));
    }
    opening_ = open_device_meanwhile(flags.job, cluster);
    if (cluster != nullptr) device_ = opening_.get();
    if (cluster != nullptr && cluster->on_host > 1) {
      const Budget share =
          budget_for({.memory_limit = settings.job.memory_limit}, *device_.backend, *cluster);
      settings.job.memory_limit = std::min(share.device, share.host);
    }
    batch_.emplace(std::move(settings));
  }

  void run() {
    try {
      watch_ ? take_arrivals() : take_listed();
    } catch (const Cancelled&) {
      if (cluster_ == nullptr) close();
      // That is how watching is meant to end.
      if (!watch_ || is_in_mid_item_) throw Suspended({"The same command goes on from here."});
    }
    if (!watch_) close();
    if (!failed_.empty()) throw Error(fmt::format("Not done: {}.", quoted_list(failed_)));
  }

 private:
  void announce(const std::string& sentence) const {
    if (!flags_.job.quiet && leads(cluster_)) tell(sentence);
  }

  /// Waits for the device, and finds what cannot be written before any work is spent.
  void prepare() {
    if (opening_.valid()) device_ = opening_.get();
    if (!device_.fallback_reason.empty() && !device_.gpu_failed) announce(device_.fallback_reason);
    std::error_code error;
    fs::create_directories(flags_.out_dir, error);
    if (error) throw Error(fmt::format("Cannot make '{}': {}.", flags_.out_dir, error.message()));
    if (cluster_ != nullptr) io::require_shared(flags_.out_dir, *cluster_);
    create_report();
  }

  /// Null without the flag.
  std::unique_ptr<AtomicFile> create_report() {
    return flags_.job.report.empty() || !leads(cluster_) ? nullptr
                                                         : batch_->create_report(flags_.job.report);
  }

  void add(const BatchList& list) {
    for (const Wording& note : list.notes) {
      if (leads(cluster_)) tell(worded(note, as_flag));
    }
    batch_->add(list.items);
  }

  void take_listed() {
    const BatchList list = list_batch(flags_.inputs, flags_.out_dir, flags_.each, stop_);
    add(list);
    const Index count = std::ssize(list.items);
    const int threads = flags_.job.threads > 0 ? flags_.job.threads : default_threads();
    const bool may_share = cluster_ == nullptr && flags_.job.given.memory_limit == 0 && threads > 1;
    std::vector<char> are_small(count);
    if (may_share) {
      io::parallel_for(count,
                       [&](Index i) { are_small[i] = batch_->is_small(list.items[i]) ? 1 : 0; });
      if (std::ranges::count(are_small, 1) >= threads) {
        keep_freed_memory();
        survey_while_opening(list.items, are_small, threads);
      }
    }
    prepare();
    if (cluster_ != nullptr) require_same(list, *cluster_);
    for (Index i = 0; i < count;) {
      Index end = i;
      while (end < count && are_small[end] != 0) ++end;
      if (end - i >= threads) {
        take_side_by_side(list.items, std::exchange(i, end), end, threads);
        continue;
      }
      for (end = std::max(end, i + 1); i < end; ++i) {
        if (cluster_ == nullptr || cluster_->takes(i))
          outcomes_.push_back(take(list.items[i], place_of(i, count)));
      }
    }
  }

  /// Every other item first, so that the cores later keep level with the disk throughout.
  void survey_while_opening(const std::vector<BatchItem>& items, const std::vector<char>& are_small,
                            int threads) {
    SurveyTurns turns(threads);
    const Index count = std::ssize(items), half = divide_up<Index>(count, 2);
    io::parallel_for(count, [&](Index turn) {
      const Index i = turn % half * 2 + turn / half;
      const auto held = turns.take();
      if (are_small[i] == 0 || stop_.stop_requested() ||
          opening_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
        return;
      const SingleThreaded alone;
      batch_->survey_ahead(items[i]);
    });
  }

  /// A small image leaves a GPU idle while its noise is measured, and cannot keep many cores busy.
  /// Each item's lines are held back until its turn.
  void take_side_by_side(const std::vector<BatchItem>& items, Index first, Index end, int threads) {
    struct Taken {
      BatchOutcome outcome;
      std::vector<std::string> lines;
    };
    std::vector<std::promise<Taken>> promises(end - first);
    std::atomic<Index> next = first;
    const OpenedBackend one_core = built_in_devices()->open("cpu", 1);
    std::mutex device_mutex;
    SurveyTurns turns(threads);
    const auto run_one = [&](const BatchItem& item) {
      std::unique_lock lock(device_mutex);
      OpenedBackend device = device_;
      lock.unlock();
      if (device.backend->uses_host_memory()) device.backend = one_core.backend;
      Taken taken;
      const std::function keep = [&](const std::string& line) { taken.lines.push_back(line); };
      taken.outcome = batch_->run(
          item, device, {.stop = stop_, .history = !flags_.job.report.empty()},
          {.on_message = keep, .on_note = flags_.job.quiet ? nullptr : keep, .on_survey = [&] {
             return turns.take();
           }});
      lock.lock();
      if (taken.outcome.status == Status::failed) replace_failed_gpu();
      return taken;
    };
    std::vector<std::future<Taken>> futures;
    futures.reserve(promises.size());
    for (std::promise<Taken>& promise : promises) futures.push_back(promise.get_future());
    // Some are always waiting for the disk or the GPU.
    std::vector<std::jthread> workers(flags_.job.threads > 0 ? threads : threads + threads / 2);
    for (std::jthread& worker : workers) {
      worker = std::jthread([&] {
        const SingleThreaded alone;
        for (Index i = next++; i < end; i = next++) {
          try {
            promises[i - first].set_value(run_one(items[i]));
          } catch (...) {
            promises[i - first].set_exception(std::current_exception());
          }
        }
      });
    }
    for (Index i = first; i < end; ++i) {
      try {
        Taken taken = futures[i - first].get();
        const std::string place = place_of(i, std::ssize(items));
        for (const std::string& line : taken.lines)
          tell(fmt::format("{}'{}': {}", place, items[i].input.string(), line));
        tell_outcome(outcomes_.emplace_back(std::move(taken.outcome)), place);
      } catch (const Cancelled&) {
        // Later items may have been finished all the same.
        is_in_mid_item_ = true;
      }
    }
    if (is_in_mid_item_) throw Cancelled();
  }

  void take_arrivals() {
    prepare();
    announce(fmt::format("Watching {}; Ctrl+C ends it.", quoted_list(flags_.inputs)));
    std::map<fs::path, std::size_t> places;
    while (true) {
      const BatchList list = watch_->wait(stop_);
      add(list);
      for (const BatchItem& item : list.items) {
        BatchOutcome outcome = take(item, "");
        // An image that comes again replaces its earlier outcome, unless its result still stands.
        const auto [place, is_new] = places.try_emplace(item.input, outcomes_.size());
        if (is_new) outcomes_.emplace_back();
        BatchOutcome& listed = outcomes_[place->second];
        if (listed.status != Status::done || outcome.status != Status::skipped)
          listed = std::move(outcome);
      }
    }
  }

  /// After some faults a GPU fails every job. Where no other device may be used, each file says so.
  void replace_failed_gpu() {
    if (device_.gpu_uuid.empty() || cluster_ != nullptr) return;
    try {
      device_ = open_device_meanwhile(flags_.job).get();
    } catch (const Error& error) {
      tell(error.what());
    }
  }

  BatchOutcome take(const BatchItem& item, const std::string& count) {
    BatchOutcome outcome;
    is_in_mid_item_ = true;
    {
      const std::string name = item.input;
      RunDisplay display(flags_.job, count + name, fmt::format("{}'{}': ", count, name),
                         cluster_ == nullptr, true);
      outcome = batch_->run(item, device_, display.control(stop_), display.listener());
    }
    is_in_mid_item_ = false;
    if (outcome.status == Status::failed) replace_failed_gpu();
    tell_outcome(outcome, count);
    return outcome;
  }

  void tell_outcome(const BatchOutcome& outcome, const std::string& count) const {
    if (outcome.status != Status::failed && flags_.job.quiet) return;
    tell(count + (outcome.status == Status::done ? summary(outcome.report, outcome.output)
                                                 : outcome.reason));
  }

  void close() {
    if (cluster_ != nullptr) outcomes_ = gathered(outcomes_, *cluster_);
    if (!leads(cluster_)) return;
    for (const BatchOutcome& outcome : outcomes_) {
      if (outcome.status == Status::failed) failed_.push_back(outcome.input);
    }
    if (!flags_.job.quiet || !failed_.empty()) tell(summarise(outcomes_));
    if (const auto report = create_report()) report->commit(to_json(outcomes_));
  }

  const Flags& flags_;
  Cluster* cluster_;
  std::stop_token stop_;
  std::optional<FolderWatch> watch_;
  std::future<OpenedBackend> opening_;
  OpenedBackend device_;
  std::optional<Batch> batch_;
  std::vector<BatchOutcome> outcomes_;
  std::vector<fs::path> failed_;
  bool is_in_mid_item_ = false;
};

}  // namespace

Command batch_command(Cluster* cluster) {
  const auto flags = std::make_shared<Flags>();
  Command command{
      "batch",
      "Denoise many files or folders in the same way",
      {{"IN...", "", "Files, folders of slices, or folders of either with their subfolders",
        [&inputs = flags->inputs](const std::string& text) { inputs.emplace_back(text); }},
       text_option("--out-dir", "DIR", "Takes the results, named as the inputs are",
                   flags->out_dir),
       text_option("--format", "ENDING",
                   "Such as tif, nii.gz or h5, or / for slices; the default is each input's own",
                   flags->format),
       switch_option("--each", "Take the files of a folder one by one, even if they are slices",
                     flags->each),
       switch_option("--choose-once",
                     "Let auto choose on the first input for all, and not for each",
                     flags->chooses_once),
       switch_option("--watch", "Take files as they finish arriving in the folders, until Ctrl+C",
                     flags->watch),
       {"--settle", "SECONDS", "How long an arriving file must stay unchanged; the default is 2",
        [&settle = flags->settle](const std::string& text) {
          settle = number_for("--settle", text, 0);
        }},
       resume_option(flags->job.given.resume)},
      [flags, cluster](const std::stop_token& stop) {
        check(*flags, cluster);
        BatchRun(*flags, cluster, stop).run();
      }};
  flags->job.add_to(command.options);
  return command;
}

}  // namespace quell::cli
