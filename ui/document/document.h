#pragma once

#include "ui/document/browser.h"
#include "ui/document/device_status.h"
#include "ui/document/export.h"
#include "ui/document/file_solving.h"
#include "ui/document/measure.h"
#include "ui/document/preview.h"
#include "ui/document/project.h"
#include "ui/document/queue.h"
#include "ui/document/sweep.h"

namespace quell::ui {

/// Which part of a document has changed.
enum class Change {
  input,
  settings,
  view,
  picture,
  runs,
  live,
  verdict,
  activity,
  sweep,
  devices,
  selection,
  noise,
  queue
};

struct Notice {
  /// `fresh_start` has no text: it says that earlier notices no longer apply.
  enum class Kind { done, warning, error, fresh_start };

  Kind kind = Kind::done;
  std::string text;
};

/// A file that opens only once the user has said more about it.
struct OpenQuestion {
  Origin origin;
  std::string reason;
  std::vector<Choice> choices;
  bool needs_raw_layout = false;
};

struct Listener {
  /// Called on any thread: deliver() should be called soon, on the document's.
  std::function<void()> wake;
  std::function<void(Change)> changed;
  std::function<void(const Notice&)> notice;
  std::function<void(const OpenQuestion&)> ask;
};

/// The workbench's state and jobs. It knows nothing of Qt, and all its methods belong to one
/// thread. None waits for a file or a solve, and a job that fails changes nothing.
class Document {
 public:
  Document(std::shared_ptr<Devices> devices, Listener listener);

  /// Takes in what the workers have finished.
  void deliver() { mailbox_.deliver(); }
  /// The job that the progress bar shows, if any.
  std::optional<Activity> activity() const;
  /// Whether every worker has finished, the previewer too.
  bool idle() const;
  void cancel();

  // The images: document_input.cpp

  /// Null while nothing is open.
  const InputPtr& input() const { return input_; }
  const InputPtr& guide() const { return guide_; }
  void open(const Origin& origin);
  void open_sample(const std::string& id);
  void open_guide(const std::string& path, const std::function<void()>& then = [] {});
  void open_reference(const std::string& path);
  void add_noise(const AddedNoise& noise);
  void use_as_input(int run_id);
  /// Takes back the last added noise, reference or use_as_input().
  void undo_step();
  bool can_undo_step() const;
  void open_project(const std::string& path);
  /// Opens the input of one of the queue's rows, with its result as a run.
  void open_queued(const QueueRow& row);
  /// Throws Error.
  void save_project(const std::string& path);
  /// Where it was last opened from or saved to, or empty.
  const std::string& project_path() const { return project_path_; }

  // The settings and the view: document.cpp

  const Recipe& recipe() const { return recipe_; }
  /// Shows the preview. Throws UsageError for a wrong recipe. New noise settings are measured
  /// meanwhile; if that fails or is cancelled, the earlier recipe comes back.
  void set_recipe(const Recipe& recipe);
  /// Brings back the parameters that this method last had for this image.
  void set_method(const std::string& id);
  /// As set_recipe(), for a recipe that may name a guide or leave lambda to a search.
  void adopt(const Recipe& recipe);
  const std::string& device() const { return device_; }
  void set_device(const std::string& device);
  /// The present settings, for a solve. Needs an input.
  Order order() const;
  /// That of the run on screen or else of the settings, with every value resolved. Throws Error.
  Recipe shown_recipe() const;
  /// Why the settings give no result, or empty.
  std::string problem() const;

  /// Needs an input.
  const NoiseStudy& noise() const { return *noise_; }
  bool measuring_noise() const { return measurer_.busy(); }
  /// Searches for the best lambda, and sets it. Any change of the settings ends the search.
  void find_lambda();
  bool finding_lambda() const { return finder_.busy(); }
  /// Of the last search, while it still describes the settings.
  const std::vector<RiskCurve>& risk_curves() const { return risk_curves_; }

  const ViewState& view() const { return view_; }
  void set_view(const ViewState& view);
  bool preview_enabled() const { return preview_enabled_; }
  void set_preview_enabled(bool enabled);
  bool previewing() const { return previewer_.busy(); }
  bool preview_stopped() const { return previewer_.stopped(); }
  /// Why the device gave no preview, or empty.
  const std::string& preview_failure() const { return previewer_.failure(); }

  // The pictures: document_pictures.cpp

  /// The regions on screen, each one sample thick, and the zoom along x, y and z.
  void set_visible(const std::vector<Region>& regions,
                   const std::array<double, 3>& pixels_per_voxel = {1, 1, 1});
  /// What previews and live pictures cover: those regions or, for an input on disk, a part of each.
  std::vector<Region> focus() const { return focus_.get(); }
  bool previews_a_part() const { return focus() != visible_; }
  /// Makes sure that the pictures hold this voxel, soon.
  void point_at(const Position& at);
  /// Whether the pictures are still being read from disk.
  bool reading() const { return browser_.reading(); }

  const Shown& shown() const { return shown_; }
  /// Solves a run again if its image was dropped.
  void show(Shown shown);
  /// Whether there is a guide with a voxel for each of the input's.
  bool can_show_guide() const;
  Picture before() const;
  /// The view, but with the guide's own levels while that is the before side.
  ViewState view_of_before() const;
  /// With the input wherever there is no result yet.
  Picture after() const;
  /// Without it, for measuring.
  Picture solved() const;

  const std::optional<Selection>& selection() const { return selection_; }
  void select(const std::optional<Selection>& selection);

  // The runs: document_runs.cpp

  const RunList& runs() const { return runs_; }
  /// The run on the after side, if it is one and has its image.
  const Run* shown_run() const;
  bool solving() const { return solver_.busy(); }
  const std::optional<Live>& live() const { return live_; }
  /// Whether a result of this input can be held in memory, as run() needs.
  bool result_fits() const;
  void run();
  /// A run that has to be streamed offers its plan, and waits for accept_plan() or cancel().
  void run_to_file(const FileTarget& target);
  const std::optional<StreamPlan>& offered_plan() const { return offered_plan_; }
  void accept_plan();
  void compare_devices();
  const std::optional<DeviceVerdict>& verdict() const { return verdict_; }
  void remove_run(int id);
  /// Bytes that the runs' images may take.
  Index memory_budget() const { return memory_budget_; }
  void set_memory_budget(Index bytes);
  /// Bytes that a run may take, as --memory; 0 allows all that is free.
  Index memory_limit() const { return memory_limit_; }
  void set_memory_limit(Index bytes);
  void export_image(const Run& run, const Export& wanted);
  bool exporting() const { return writer_.busy(); }

  Sweep& sweep() { return sweep_; }
  /// Of the drawn region, or else the middle of the view. Throws UsageError where the settings give
  /// no result.
  void start_sweep(SweepKind kind);
  DeviceStatus& device_status() { return device_status_; }
  Queue& queue() { return queue_; }

 private:
  void changed(Change change) const { listener_.changed(change); }
  std::function<void()> announcer(Change change);
  void fail(const std::string& text) const;
  void warn(const std::vector<std::string>& sentences) const;
  void settings_changed();
  void measure_noise();
  void on_measurer_change();

  /// Brings the preview, and what is read from disk, up to date.
  void refresh_pictures();
  std::vector<Region> choose_focus() const;
  void browse();
  SourcePtr before_source() const;
  /// The images on screen, where any of them is on disk; otherwise none.
  std::vector<SourcePtr> browsed_sources() const;
  Picture picture_of(const SourcePtr& source) const;

  /// Makes another input on the same grid, and keeps the runs.
  void derive_input(std::string what, std::function<InputPtr(Task&)> make);
  void take_input(const Order& order);
  /// Takes the order's images and recipe, and the project's runs and view.
  void begin(const Order& order, const Project& project);

  /// Says why not, where the reason is not plain to see.
  bool may_solve(bool in_memory) const;
  void start_solve(std::string what, Worker::Work work);
  void on_solver_change();
  Audience audience();
  void restore(const Run& run);
  void await_approval(const StreamPlan& plan, Task& task);
  void fit_memory();

  Listener listener_;
  Mailbox mailbox_;
  Backends backends_;
  std::vector<Region> visible_;
  std::array<double, 3> pixels_per_voxel_{};
  VisibleRegions focus_;

  InputPtr input_, guide_;
  std::string project_path_;
  Recipe recipe_;
  std::shared_ptr<const NoiseStudy> noise_;
  /// While noise is measured: the recipe to go back to, and what to do afterwards.
  Recipe measured_recipe_;
  Letter after_measuring_;
  std::vector<RiskCurve> risk_curves_;
  std::map<std::string, decltype(Recipe::parameters)> earlier_parameters_;
  std::string device_ = "auto";
  ViewState view_;
  std::optional<Selection> selection_;
  bool preview_enabled_ = true;
  Shown shown_;
  RunList runs_;
  Index memory_budget_ = available_host_memory() / 2;
  Index memory_limit_ = 0;
  std::optional<Live> live_;
  std::optional<StreamPlan> offered_plan_;
  /// Ends the solver's wait for an answer to that plan.
  std::stop_source plan_answered_;
  /// The run that the solver brings back, or 0 for a new one.
  int restoring_ = 0;
  std::optional<DeviceVerdict> verdict_;

  // Last, so that their threads have ended before anything that they use is destroyed.
  DeviceStatus device_status_;
  Sweep sweep_;
  Queue queue_;
  Previewer previewer_;
  Browser browser_;
  Worker reader_, measurer_, finder_, solver_, writer_;
};

}  // namespace quell::ui
