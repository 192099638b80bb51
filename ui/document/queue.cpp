#include "ui/document/queue.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ui/document/advice.h"

namespace quell::ui {
namespace {

constexpr auto kBetweenLooks = std::chrono::milliseconds(250);

bool make_same_files(const QueueSettings& a, const QueueSettings& b) {
  return std::tie(a.recipe, a.read, a.folder, a.ending, a.dtype) ==
         std::tie(b.recipe, b.read, b.folder, b.ending, b.dtype);
}

bool is_done(const QueueRow& row) {
  return row.outcome && row.outcome->status == BatchOutcome::Status::done;
}

}  // namespace

Queue::Queue(Mailbox& mailbox, Backends& backends, std::function<void()> on_change)
    : backends_(backends),
      on_change_(std::move(on_change)),
      lister_(mailbox, std::bind_front(&Queue::list_next, this),
              [this](const std::string& reason) { remark_ = reason; }),
      watcher_(mailbox, on_change_, std::bind_front(&Queue::fail, this)),
      runner_(mailbox, std::bind_front(&Queue::run_next, this),
              std::bind_front(&Queue::fail, this)) {}

QueueRow* Queue::find(const std::string& input) {
  const auto found = std::ranges::find(rows_, input, &QueueRow::input);
  return found == rows_.end() ? nullptr : &*found;
}

void Queue::add(const std::vector<std::string>& paths, bool each_file,
                const std::function<void()>& then) {
  listings_.emplace_back([this, paths, each_file, then, folder = settings_.folder](Task& task) {
    // The outputs are named again when they run, since the folder and format may change until then.
    BatchNames names(folder, "");
    const std::vector<std::filesystem::path> inputs(paths.begin(), paths.end());
    task.post([this, then, list = list_batch(inputs, names, each_file)] {
      std::vector<std::string> notes = list.notes;
      std::set<std::string> known;
      for (const QueueRow& row : rows_) known.insert(row.input);
      for (const BatchItem& item : list.items) {
        if (item.output.empty()) {
          notes.push_back(item.fault);
        } else if (!known.contains(item.input)) {
          rows_.push_back({item.input});
        }
      }
      remark_ = notes.empty() ? "" : in_window_terms(notes.back());
      if (notes.size() > 1) remark_ += fmt::format(" And {} more.", notes.size() - 1);
      then();
    });
  });
  list_next();
}

void Queue::list_next() {
  if (lister_.busy() || listings_.empty()) return run_next();
  Worker::Work listing = std::move(listings_.front());
  listings_.erase(listings_.begin());
  lister_.start("Listing", std::move(listing));
}

void Queue::remove(const std::vector<std::string>& inputs) {
  const std::set<std::string> unwanted(inputs.begin(), inputs.end());
  std::erase_if(rows_,
                [&](const QueueRow& row) { return unwanted.contains(row.input) && !is_at(row); });
  if (rows_.empty()) remark_.clear();
  if (rows_.empty() && !running_) names_.reset();
  on_change_();
}

void Queue::start(const QueueSettings& settings) {
  if (running_) return;
  if (settings.folder.empty()) throw UsageError("Choose a folder for the results.");
  check_guide(settings.recipe);
  const bool goes_on = names_ && make_same_files(settings, settings_);
  if (!goes_on) {
    names_ = std::make_shared<BatchNames>(settings.folder, settings.ending);
    interrupted_.clear();
  }
  for (QueueRow& row : rows_) {
    if (!goes_on || !is_done(row))
      row = {.input = row.input, .replaces_result = goes_on && row.replaces_result};
  }
  settings_ = settings;
  remark_.clear();
  running_ = true;
  if (!settings.watched.empty()) watch();
  run_next();
}

void Queue::stop() {
  if (runner_.busy()) interrupted_ = present_;
  running_ = false;
  watcher_.cancel();
  runner_.cancel();
  on_change_();
}

void Queue::fail(const std::string& reason) {
  remark_ = in_window_terms(reason);
  stop();
}

void Queue::run_next() {
  if (running_ && !runner_.busy()) {
    const auto next = std::ranges::find_if(rows_, [](const QueueRow& row) { return !row.outcome; });
    if (next != rows_.end()) {
      present_ = next->input;
      runner_.start("Denoising", [this, row = *next, settings = settings_, names = names_,
                                  resumes = present_ == interrupted_](Task& task) {
        run(task, row, settings, *names, resumes);
      });
    } else if (!watcher_.busy() && !lister_.busy()) {
      running_ = false;
    }
  }
  on_change_();
}

void Queue::run(Task& task, QueueRow row, const QueueSettings& settings, BatchNames& names,
                bool resumes) {
  Backend& backend = backends_.open(settings.device);
  const BatchItem item = names.item_for(row.input);
  const BatchSettings batch{
      {.recipe = settings.recipe, .read = settings.read, .memory_limit = settings.memory_limit},
      {.dtype = settings.dtype, .overwrite = settings.overwrite || row.replaces_result},
      resumes};
  const auto show_plan = [&](const StreamPlan& plan) {
    task.restart_clock(plan.done);
    row.plan = describe(plan);
    task.post([this, row] { *find(row.input) = row; });
  };
  BatchOutcome outcome =
      run_batch_item(item, batch, backend,
                     {.stop = task.stop(),
                      .on_progress = [&](const Progress& now) { task.report(now.fraction); },
                      .history = false,
                      .on_plan = show_plan});
  outcome.reason = in_window_terms(outcome.reason);
  row.outcome = std::move(outcome);
  row.output = item.output;
  if (is_done(row)) row.device = backend.id();
  task.post([this, row] { *find(row.input) = row; });
}

void Queue::watch() {
  watcher_.start("Watching", [this, settings = settings_](Task& task) {
    FolderWatch folder(settings.watched, settings.folder, settings.settle_seconds);
    for (; !task.stop().stop_requested(); pause(task.stop(), kBetweenLooks)) {
      for (const FolderWatch::Arrival& arrival : folder.poll()) {
        task.post([this, arrival] { take_arrival(arrival); });
      }
    }
  });
}

void Queue::take_arrival(const FolderWatch::Arrival& arrival) {
  if (QueueRow* row = find(arrival.path); row == nullptr) {
    rows_.push_back({arrival.path});
  } else if (arrival.is_repeat) {
    const bool was_running = is_at(*row);
    *row = {.input = row->input,
            .replaces_result = row->replaces_result || was_running || is_done(*row)};
    if (row->input == interrupted_) interrupted_.clear();
    if (was_running) runner_.cancel();
  }
  run_next();
}

std::string Queue::summary() const {
  std::vector<BatchOutcome> outcomes;
  for (const QueueRow& row : rows_) {
    if (row.outcome) outcomes.push_back({row.outcome->status});
  }
  std::vector<std::string> sentences;
  if (!outcomes.empty()) sentences.push_back(summarise(outcomes));
  if (const std::size_t left = rows_.size() - outcomes.size(); left > 0) {
    sentences.push_back(fmt::format("{} to go.", left));
  } else if (watcher_.busy()) {
    sentences.emplace_back("Watching for more.");
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

double Queue::fraction() const {
  const double tried =
      std::ranges::count_if(rows_, [](const QueueRow& row) { return row.outcome.has_value(); });
  const auto& present = activity();
  return rows_.empty() ? 0 : (tried + (present ? present->fraction.value_or(0) : 0)) / rows_.size();
}

}  // namespace quell::ui
