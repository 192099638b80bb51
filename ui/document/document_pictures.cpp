#include <algorithm>

#include "ui/document/document.h"

namespace quell::ui {

void Document::set_visible(const std::vector<Region>& regions,
                           const std::array<double, 3>& pixels_per_voxel) {
  const bool has_moved = regions != visible_;
  visible_ = regions;
  pixels_per_voxel_ = pixels_per_voxel;
  has_moved ? refresh_pictures() : browse();
}

void Document::point_at(const Position& at) {
  Region voxel = shown_channels(view_, input_->image->info());
  for (int axis = 0; axis < 3; ++axis) along(voxel.origin, axis) = along(at, axis);
  browser_.probe(voxel);
}

void Document::refresh_pictures() {
  focus_.set(choose_focus());
  browse();
  if (!input_ || !preview_enabled_ || !problem().empty()) {
    previewer_.clear();
  } else if (shown_.after != kPreview || solving() || measuring_noise()) {
    previewer_.cancel();
  } else {
    previewer_.request(order(), focus_.get());
  }
}

std::vector<Region> Document::choose_focus() const {
  if (!input_ || !input_->is_on_disk()) return visible_;
  const auto& found = device_status_.gpus();
  const bool has_gpu = device_ != "cpu" && found && !found->gpus.empty();
  // A few million voxels with the margin, which in a volume takes in eight more slices.
  const Index side = (input_->sizes().z > 1 ? 512 : 2048) * (has_gpu ? 2 : 1);
  std::vector<Region> parts = visible_;
  for (Region& part : parts) {
    part = part_around(part, view_.three_planes ? view_.cursor : middle_of(part),
                       plane_of(part) == Plane::zy ? 256 : side);
  }
  return parts;
}

void Document::browse() {
  const std::vector<SourcePtr> sources = browsed_sources();
  if (sources.empty()) return browser_.clear();
  std::vector<Sight> sights;
  sights.reserve(visible_.size());
  for (const Region& region : visible_) sights.push_back(sight_of(region, pixels_per_voxel_));
  const auto add_exact = [&](const std::vector<Region>& regions) {
    for (const Region& region : regions) {
      const auto holds_it = [&](const Sight& sight) {
        return sight.step.count() == 1 && contains(sight.region, region);
      };
      if (std::ranges::none_of(sights, holds_it)) sights.push_back({region});
    }
  };
  if (shown_run() == nullptr && (preview_enabled_ || solving())) add_exact(focus_.get());
  if (selection_) {
    add_exact(regions_measured(*selection_, shown_channels(view_, input_->image->info())));
  }
  browser_.request(sources, sights);
}

SourcePtr Document::before_source() const {
  const Run *other = runs_.find(shown_.before), *run = shown_run();
  if (other != nullptr && other->result) return other->result;
  if (shown_.before == kReference) return input_->reference;
  if (shown_.before == kGuide && can_show_guide()) return guide_->image;
  return run != nullptr ? run->input->image : input_->image;
}

std::vector<SourcePtr> Document::browsed_sources() const {
  if (!input_) return {};
  const Run* run = shown_run();
  std::vector sources{before_source(), run != nullptr ? run->result : input_->image};
  if (sources.front() == sources.back()) sources.pop_back();
  const auto is_on_disk = [](const SourcePtr& source) { return !in_memory(source); };
  return std::ranges::any_of(sources, is_on_disk) ? sources : std::vector<SourcePtr>();
}

Picture Document::picture_of(const SourcePtr& source) const {
  if (browsed_sources().empty()) return {patch_of(in_memory(source))};
  return browser_.picture_of(source);
}

void Document::show(Shown shown) {
  if (!input_) return;
  const bool has_before = shown.before == kReference ? input_->reference != nullptr
                          : shown.before == kGuide   ? can_show_guide()
                                                     : runs_.find(shown.before) != nullptr;
  if (!has_before) shown.before = kOwnInput;
  if (!runs_.find(shown.after)) shown.after = kPreview;
  shown_ = shown;
  for (const int id : {shown_.after, shown_.before}) {
    const Run* run = runs_.find(id);
    if (run != nullptr && !run->result && !solving()) restore(*run);
  }
  refresh_pictures();
  changed(Change::runs);
  changed(Change::picture);
}

bool Document::can_show_guide() const { return guide_ && guide_->sizes() == input_->sizes(); }

ViewState Document::view_of_before() const {
  ViewState view = view_;
  if (shown_.before == kGuide && can_show_guide()) view.levels = first_view(*guide_).levels;
  return view;
}

Picture Document::before() const { return input_ ? picture_of(before_source()) : Picture(); }

Picture Document::after() const {
  if (!input_ || shown_run() != nullptr) return solved();
  Picture picture = picture_of(input_->image);
  std::ranges::move(solved(), std::back_inserter(picture));
  return picture;
}

Picture Document::solved() const {
  if (const Run* run = shown_run()) return picture_of(run->result);
  Picture picture;
  if (shown_.after == kPreview) picture = previewer_.picture();
  if (live_) lay_over(picture, live_->picture);
  // Against a sketch of the input, the residual would be false.
  return browsed_sources().empty() ? picture : browser_.where_exact(picture);
}

void Document::select(const std::optional<Selection>& selection) {
  selection_ = selection;
  browse();
  changed(Change::selection);
}

}  // namespace quell::ui
