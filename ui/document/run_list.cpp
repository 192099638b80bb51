#include "ui/document/run_list.h"

#include <algorithm>
#include <set>

namespace quell::ui {

const Run* RunList::find(int id) const {
  const auto found = std::ranges::find(runs_, id, &Run::id);
  return found == runs_.end() ? nullptr : &*found;
}

bool RunList::all_kept() const { return std::ranges::all_of(runs_, &Run::kept); }

int RunList::put(Run run) {
  if (run.id == 0) run.id = last_id_ + 1;
  last_id_ = std::max(last_id_, run.id);
  const auto same = std::ranges::find(runs_, run.id, &Run::id);
  return (same == runs_.end() ? runs_.emplace_back(std::move(run)) : *same = std::move(run)).id;
}

void RunList::remove(int id) {
  std::erase_if(runs_, [&](const Run& run) { return run.id == id; });
}

void RunList::mark_kept(int id) {
  for (Run& run : runs_) run.kept = run.kept || run.id == id;
}

void RunList::forget_file(const std::string& path) {
  for (Run& run : runs_) {
    if (!run.file || run.file->path != path) continue;
    run.file.reset();
    run.input.reset();
    run.result.reset();
    run.kept = false;
  }
}

void RunList::fit(Index budget, const Input* present, std::span<const int> spared) {
  for (Run& run : runs_) {
    if (bytes_held(present) <= budget) return;
    if (std::ranges::count(spared, run.id) > 0 || run.file) continue;
    run.input.reset();
    run.result.reset();
  }
}

Index RunList::bytes_held(const Input* present) const {
  std::set<const Image*> images;
  for (const Run& run : runs_) {
    if (run.result) images.insert({in_memory(run.result).get(), in_memory(run.input->image).get()});
  }
  images.erase(nullptr);
  if (present != nullptr) images.erase(in_memory(present->image).get());
  Index bytes = 0;
  for (const Image* image : images) bytes += image->byte_count();
  return bytes;
}

}  // namespace quell::ui
