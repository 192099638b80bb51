#include "ui/document/document.h"

#include <fmt/ranges.h>

#include "core/auto_lambda.h"
#include "core/method.h"

namespace quell::ui {

Document::Document(std::shared_ptr<Devices> devices, Listener listener)
    : listener_(std::move(listener)),
      mailbox_(listener_.wake),
      backends_(std::move(devices)),
      device_status_(mailbox_, backends_, announcer(Change::devices)),
      sweep_(mailbox_, backends_, announcer(Change::sweep)),
      previewer_(mailbox_, backends_, announcer(Change::picture)),
      reader_(mailbox_, announcer(Change::activity), std::bind_front(&Document::fail, this)),
      finder_(mailbox_, announcer(Change::activity), std::bind_front(&Document::fail, this)),
      solver_(mailbox_, std::bind_front(&Document::on_solver_change, this),
              std::bind_front(&Document::fail, this)),
      writer_(mailbox_, announcer(Change::activity), std::bind_front(&Document::fail, this)) {}

std::function<void()> Document::announcer(Change change) {
  return [this, change] { changed(change); };
}

void Document::warn(const std::vector<std::string>& sentences) const {
  if (sentences.empty()) return;
  // There may be one for each of a hundred channels.
  const std::size_t shown = std::min<std::size_t>(sentences.size(), 5);
  std::string text = fmt::to_string(fmt::join(std::span(sentences).first(shown), " "));
  if (shown < sentences.size()) text += fmt::format(" And {} more.", sentences.size() - shown);
  listener_.notice({Notice::Kind::warning, text});
}

std::optional<Activity> Document::activity() const {
  for (const Worker* worker : {&reader_, &finder_, &solver_, &writer_}) {
    if (worker->busy()) return worker->activity();
  }
  return std::nullopt;
}

bool Document::idle() const {
  return !activity() && !previewer_.busy() && !sweep_.busy() && !device_status_.busy();
}

void Document::cancel() {
  for (Worker* worker : {&reader_, &finder_, &solver_, &writer_}) {
    if (!worker->busy()) continue;
    worker->cancel();
    // Settings that were too slow for a run should not start again as a preview.
    previewer_.cancel();
    listener_.notice({Notice::Kind::done, "Cancelled."});
    return;
  }
  if (!sweep_.cells().empty()) return sweep_.clear();
  previewer_.cancel();
}

void Document::set_recipe(const Recipe& recipe) {
  check(recipe);
  if (input_ && recipe.noise != noise_->asked) {
    // It reads only a sample of the image, which is in memory.
    noise_ = std::make_shared<NoiseStudy>(*input_, recipe.noise);
    changed(Change::noise);
  }
  const auto without_lambda = [](Recipe other) {
    other.parameters.erase("lambda");
    return other;
  };
  if (!risk_curves_.empty() && without_lambda(recipe) != without_lambda(recipe_)) {
    risk_curves_.clear();
    changed(Change::noise);
  }
  if (recipe.method != recipe_.method) earlier_parameters_[recipe_.method] = recipe_.parameters;
  recipe_ = recipe;
  recipe_.guide.clear();
  recipe_.auto_lambda = false;
  settings_changed();
}

void Document::set_method(const std::string& id) {
  if (id == recipe_.method) return;
  Recipe recipe = for_method(recipe_, id);
  recipe.parameters = earlier_parameters_[id];
  set_recipe(recipe);
}

void Document::adopt(const Recipe& recipe) {
  set_recipe(recipe);
  const auto finish = [this, searches = recipe.auto_lambda] {
    set_recipe(order().without_defaults());
    if (searches) find_lambda();
  };
  const bool has_guide = guide_ && guide_->origin->path == recipe.guide;
  if (recipe.guide.empty() || has_guide) return finish();
  open_guide(recipe.guide, finish);
}

void Document::find_lambda() {
  if (const std::string why = problem(); !why.empty()) return fail(why);
  listener_.notice({Notice::Kind::fresh_start});
  previewer_.cancel();
  finder_.start("Searching for lambda", [this, order = order()](Task& task) mutable {
    const AutoLambda found = search_lambda(
        order.job(), backends_.open(order.device),
        {task.stop(), [&](const Progress& progress) { task.report(progress.fraction); }});
    order.recipe.parameters = found.recipe.parameters;
    task.post([this, recipe = order.without_defaults(), found] {
      set_recipe(recipe);
      risk_curves_ = found.curves;
      changed(Change::noise);
      warn(found.messages);
    });
  });
}

void Document::set_device(const std::string& device) {
  device_ = device;
  refresh_preview();
  changed(Change::settings);
}

void Document::settings_changed() {
  finder_.cancel();
  if (shown_.after != kPreview && !solving()) {
    shown_.after = kPreview;
    changed(Change::runs);
  }
  refresh_preview();
  changed(Change::settings);
  changed(Change::picture);
}

Order Document::order() const {
  return Order{input_, guide_, recipe_, device_, noise_}.guided_if_needed();
}

std::string Document::problem() const {
  if (!input_) return {};
  if (method_named(recipe_.method).needs_guide && !guide_) {
    return "This method needs a guide: a cleaner image of the same scene.";
  }
  try {
    resolve(order().job());
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

void Document::set_view(const ViewState& view) {
  if (!input_) return;
  const ViewState next = suited(view, *input_);
  if (next == view_) return;
  view_ = next;
  changed(Change::view);
}

void Document::set_visible(const std::vector<Region>& regions) {
  if (regions == visible_.get()) return;
  visible_.set(regions);
  refresh_preview();
}

void Document::set_preview_enabled(bool enabled) {
  preview_enabled_ = enabled;
  refresh_preview();
  changed(Change::settings);
  changed(Change::picture);
}

void Document::refresh_preview() {
  if (!input_ || !preview_enabled_ || !problem().empty()) {
    previewer_.clear();
  } else if (shown_.after != kPreview || solving()) {
    previewer_.cancel();
  } else {
    previewer_.request(order(), visible_.get());
  }
}

void Document::show(Shown shown) {
  if (!input_) return;
  const bool has_reference = input_->reference != nullptr;
  if (!runs_.find(shown.after)) shown.after = kPreview;
  if (!runs_.find(shown.before) && (shown.before != kReference || !has_reference)) {
    shown.before = kOwnInput;
  }
  shown_ = shown;
  for (const int id : {shown_.after, shown_.before}) {
    const Run* run = runs_.find(id);
    if (run != nullptr && !run->result && !solving()) restore(*run);
  }
  refresh_preview();
  changed(Change::runs);
  changed(Change::picture);
}

Picture Document::before() const {
  if (!input_) return {};
  const Run *other = runs_.find(shown_.before), *run = shown_run();
  if (other != nullptr && other->result) return {patch_of(other->result)};
  if (shown_.before == kReference) return {patch_of(input_->reference)};
  return {patch_of(run != nullptr ? run->input->image : input_->image)};
}

Picture Document::after() const {
  Picture picture = solved();
  if (input_) picture.insert(picture.begin(), patch_of(input_->image));
  return picture;
}

Picture Document::solved() const {
  if (const Run* run = shown_run()) return {patch_of(run->result)};
  Picture picture;
  if (shown_.after == kPreview) picture = previewer_.picture();
  if (live_) lay_over(picture, live_->picture);
  return picture;
}

void Document::select(const std::optional<Selection>& selection) {
  selection_ = selection;
  changed(Change::selection);
}

}  // namespace quell::ui
