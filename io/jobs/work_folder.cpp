#include "io/jobs/work_folder.h"

#include <sys/stat.h>

#include <future>
#include <random>

#include "core/image/regions.h"
#include "io/base/parallel.h"
#include "io/base/row_files.h"
#include "io/base/text.h"
#include "io/jobs/shared_folder.h"
#include "io/output.h"

namespace quell::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kJob = "job", kResult = "result", kConverted = "converted",
                           kJournal = "journal-", kScratch = "scratch-";
/// Any other record has the parts of a Record, with zero bytes between them.
constexpr std::string_view kScratchIsSpent = "spent";

constexpr double kSecondsBetweenInputChecks = 30;
/// An input may be a million files, so checks are spaced to take at most this share of the time.
constexpr double kShareOfInputChecks = 0.02;
/// A larger write is hashed on another thread meanwhile.
constexpr Index kLargeWriteBytes = Index{1} << 20;

struct Record {
  explicit Record(const std::string& text) {
    const std::size_t first = text.find('\0'), second = text.find('\0', first + 1);
    if (second == std::string::npos) return;
    sizes = text.substr(0, first);
    checksums = text.substr(first + 1, second - first - 1);
    entry = text.substr(second + 1);
  }

  std::string sizes, checksums, entry;
};

/// Each part of the result is written once, so the round does not matter.
Checksums::Version result_version() { return {std::string(kResult), 0}; }

struct WriterSink final : Sink {
  WriterSink(Writer& given, const ImageInfo& image) : writer(given), stored(image) {}
  const ImageInfo& info() const override { return stored; }
  void write(const Region& region, const std::byte* samples) override {
    writer.write(region, samples);
  }

  Writer& writer;
  const ImageInfo& stored;
};

/// Whether any process can open the result and add to it: a store, or one array of unbroken rows.
bool can_write_in_place(const WritePlan& plan) {
  if (plan.format->is_store) return true;
  if (plan.compressed) return false;
  const std::string_view id = plan.format->id;
  if (id == "npy" || id == "raw") return array_axes_of(plan.info).ends_with("YX");
  return (id == "tiff" || id == "ome-tiff" || id == "slices") && !plan.info.rgb && !plan.info.alpha;
}

template <class Byte, class Action>
void for_each_plane(const Region& region, Byte* samples, DType dtype, const Action& action) {
  const Shape grid{region.size.t, region.size.c, region.size.z};
  const Shape plane{.y = region.size.y, .x = region.size.x};
  for (Index i = 0; i < grid.count(); ++i)
    action({region.origin + position_of(i, grid), plane},
           samples + i * plane.count() * size_of(dtype));
}

void make_folder(const fs::path& path, fs::perms allowed) {
  if (mkdir(path.c_str(), static_cast<mode_t>(allowed)) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  if (!fs::is_directory(path)) refuse("'{}' cannot be made: {}", path.string(), lower_case(cause));
}

void make_empty(const fs::path& path, bool as_folder) {
  as_folder ? make_folder(path, fs::perms::all) : File(path, File::Mode::write).resize(0);
}

}  // namespace

/// Bare samples in TCZYX order.
class WorkFolder::Samples final : public Store {
 public:
  Samples(WorkFolder& folder, std::string name, ImageInfo info)
      : folder_(folder),
        name_(std::move(name)),
        path_(folder.path_ / name_),
        info_(std::move(info)),
        file_(path_, File::Mode::write),
        layout_(dense_layout(kAxes, info_, 0)) {}

  const ImageInfo& info() const override { return info_; }

  // Scratch is read in the round after it was written. Only then is it known that an earlier
  // attempt did not go on to write over it.
  void read(const Region& region, std::byte* samples) const override {
    const auto read_part = [&](const Region& part, std::byte* into) {
      naming("read", path_, [&] { read_array(file_, layout_, part, into); });
    };
    folder_.require_intact({name_, folder_.round_ - 1}, region, info_.dtype, read_part);
    read_part(region, samples);
  }

  void write(const Region& region, const std::byte* samples) override {
    naming("write", path_, [&] {
      folder_.write_planes({name_, folder_.round_}, region, samples, info_.dtype,
                           is_contiguous(whole(info_.sizes), region),
                           [&](const Region& plane, const std::byte* own) {
                             write_array(file_, layout_, plane, own);
                           });
    });
    folder_.inventory_.add(path_);
  }

 private:
  WorkFolder& folder_;
  std::string name_;
  fs::path path_;
  ImageInfo info_;
  File file_;
  Layout layout_;
};

/// Scratch with a folder for each round, and a file for each write. It is read in the next round.
class WorkFolder::SeparateRows final : public Store {
 public:
  SeparateRows(WorkFolder& folder, ImageInfo info)
      : folder_(folder),
        info_(std::move(info)),
        earlier_(folder.path_ / name_of_round(folder.round_ - 1), size_of(info_.dtype)),
        present_(folder.path_ / name_of_round(folder.round_), size_of(info_.dtype)) {
    if (folder.ranks_.rank != 0) return;
    for (const fs::path& old : folder.files(kScratch)) {
      const auto round = to_integer(old.filename().string().substr(kScratch.size()));
      if (round && *round < folder.round_ - 1) fs::remove_all(old);
    }
  }

  const ImageInfo& info() const override { return info_; }

  void read(const Region& region, std::byte* samples) const override {
    for_each_plane(region, samples, info_.dtype, [&](const Region& plane, std::byte* own) {
      const bool is_whole = naming("read", folder_.path_,
                                   [&] { return earlier_.read(number_of(plane), plane, own); });
      if (!is_whole) folder_.refuse_as(name_of_round(folder_.round_ - 1), "damaged");
    });
  }

  void write(const Region& region, const std::byte* samples) override {
    naming("write", folder_.path_, [&] {
      for_each_plane(region, samples, info_.dtype, [&](const Region& plane, const std::byte* own) {
        present_.add(number_of(plane), plane, own);
      });
    });
  }

 private:
  static std::string name_of_round(Index round) { return fmt::format("{}{}", kScratch, round); }

  Index number_of(const Region& plane) const {
    return offset_of(plane.origin, info_.sizes) / (info_.sizes.y * info_.sizes.x);
  }

  WorkFolder& folder_;
  ImageInfo info_;
  RowFiles earlier_, present_;
};

WorkFolder::WorkFolder(const Destination& destination, const WritePlan& plan, Ranks& ranks)
    : destination_(destination),
      plan_(plan),
      ranks_(ranks),
      path_(work_folder_for(destination.path)),
      is_in_place_(can_write_in_place(plan)),
      shares_no_file_(plan.format->is_store &&
                      !incoherent_file_system(path_.parent_path(), ranks).empty()) {}

WorkFolder::~WorkFolder() {
  std::error_code ignored;
  if (job_file_ && !is_kept()) fs::remove_all(path_, ignored);
}

std::vector<fs::path> WorkFolder::files(std::string_view prefix) const {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const auto& item : fs::directory_iterator(path_, ignored)) {
    const std::string name = item.path().filename();
    if (name.starts_with(prefix) && name != kJob) found.push_back(item.path());
  }
  return found;
}

void WorkFolder::remove(std::string_view prefix) const {
  for (const fs::path& file : files(prefix)) fs::remove_all(file);
}

std::string WorkFolder::claim() {
  make_folder(path_, permissions_of(destination_));
  if (!fs::exists(path_ / kJob) && !files("").empty())
    refuse("Quell works in '{}', which already holds other files", path_.string());
  auto file = std::make_unique<File>(path_ / kJob, File::Mode::write);
  if (!file->lock()) refuse("another run is writing it");
  job_file_ = std::move(file);
  return job_file_->head(job_file_->size());
}

std::vector<std::string> WorkFolder::begin(const std::string& identity) {
  const WriteOptions& options = destination_.options;
  const ImageInfo& info = plan_.info;
  const std::string whole =
      fmt::format("{}{}{}\nas {} × {} + {}, {}, {} {} {}\n", identity,
                  options_of(destination_.inputs), stamp_of(destination_.inputs),
                  name_of(info.dtype), info.scaling.slope, info.scaling.intercept, info.array_axes,
                  name_of(plan_.compression), options.zarr_version, shares_no_file_);
  return naming("write", destination_.path, [&]() -> std::vector<std::string> {
    const std::string earlier = claim();
    const bool discards = options.overwrite && !destination_.resume;
    const std::vector<std::string> records = read_records();
    // The first entry is only the plan.
    if (!discards && !earlier.empty() && records.size() > 1 && fs::exists(path_ / kResult)) {
      if (earlier == whole) return take_over(records);
      job_file_.reset();
      throw UnusableWork({fmt::format("'{}' holds an unfinished run with other settings, files or "
                                      "devices; repeat that run with ",
                                      path_.string()),
                          Flag{"resume"}, ", or give ", Flag{"overwrite"},
                          " without it to start anew."});
    }
    start_afresh(whole);
    return {};
  });
}

void WorkFolder::start_afresh(const std::string& identity) {
  job_file_->resize(0);
  job_file_->flush();
  remove("");
  std::error_code unsupported;
  fs::permissions(path_, ~permissions_of(destination_) & fs::perms::all, fs::perm_options::remove,
                  unsupported);
  require_room(path_, result_bytes());
  make_empty(path_ / kResult, is_folder(plan_) && is_in_place_);
  job_file_->write(0, identity);
}

std::vector<std::string> WorkFolder::read_records() const {
  std::vector<std::string> records;
  for (const fs::path& file : files(kJournal))
    std::ranges::move(Journal::read(file), back_inserter(records));
  return records;
}

void WorkFolder::refuse_as(const std::string& file, std::string_view harm) const {
  throw UnusableWork(
      {fmt::format("'{}' is {}; put it back, or give ", (path_ / file).string(), harm),
       Flag{"overwrite"}, " without ", Flag{"resume"}, " to start anew."});
}

void WorkFolder::require_whole(const std::vector<std::string>& records) {
  for (const std::string& text : records) inventory_.take_in(Record(text).sizes);
  if (std::ranges::count(records, kScratchIsSpent) > 0) inventory_.forget(kScratch);
  if (const std::optional<std::string> lost = inventory_.find_lost())
    refuse_as(*lost, "missing or cut short");
}

void WorkFolder::require_intact(const Checksums::Version& version, const Region& region,
                                DType dtype, const Checksums::Read& read) {
  if (!checksums_.verify(version, region, dtype, read)) refuse_as(version.first, "damaged");
}

void WorkFolder::write_planes(const Checksums::Version& version, const Region& region,
                              const std::byte* samples, DType dtype, bool is_one_run,
                              const std::function<void(const Region&, const std::byte*)>& write) {
  const bool is_large = region.size.count() * size_of(dtype) >= kLargeWriteBytes;
  auto hashing = std::async(is_large ? std::launch::async : std::launch::deferred, [&] {
    std::vector<std::pair<Region, const std::byte*>> planes;
    for_each_plane(region, samples, dtype, [&](const Region& part, const std::byte* own) {
      planes.emplace_back(part, own);
    });
    const auto hash = [&](Index i) {
      checksums_.add(version, planes[i].first, planes[i].second, dtype);
    };
    if (is_large) return parallel_for(std::ssize(planes), hash);
    for (Index i = 0; i < std::ssize(planes); ++i) hash(i);
  });
  // A write may read and put back what lies between two planes' rows, which another rank may be
  // writing.
  is_one_run ? write(region, samples) : for_each_plane(region, samples, dtype, write);
  hashing.get();
}

/// Later work will rest on these records, so they are made as safe as any that follow.
std::vector<std::string> WorkFolder::take_over(const std::vector<std::string>& records) {
  // Even a damaged folder stays, in case its file can be put back.
  is_worth_keeping_ = true;
  require_whole(records);
  for (const std::string& text : records) checksums_.take_in(Record(text).checksums);
  try {
    require_intact(
        result_version(), whole(plan_.info.sizes), plan_.info.dtype,
        [&](const Region& plane, std::byte* into) { result_.writer().read_back(plane, into); });
  } catch (const Fault&) {
    refuse_as(std::string(kResult), "damaged");
  }
  const std::vector<fs::path> old = files(kJournal);
  std::vector<std::string> entries;
  for (const std::string& text : records) {
    journal().add(text);
    if (text != kScratchIsSpent) entries.push_back(Record(text).entry);
  }
  journal().flush();
  // Emptied and not removed, since the records name them.
  for (const fs::path& file : old) make_empty(file, false);
  return entries;
}

Journal& WorkFolder::journal() {
  if (journal_) return *journal_;
  std::random_device random;
  return journal_.emplace(path_ / fmt::format("{}{:08x}{:08x}", kJournal, random(), random()));
}

Index WorkFolder::result_bytes() const { return is_in_place_ ? plan_.bytes : 2 * plan_.bytes; }

// Scratch is gone before the result is converted.
Index WorkFolder::room() const {
  return std::max<Index>(free_space(path_) / 20 * 19 - plan_.bytes, 0);
}

std::shared_ptr<Store> WorkFolder::open(const std::string& name, const Shape& sizes, DType dtype) {
  if (shares_no_file_)
    return std::make_shared<SeparateRows>(*this, ImageInfo{.sizes = sizes, .dtype = dtype});
  const std::string file = std::string(kScratch) + name;
  return naming("write", path_ / file, [&] {
    return std::make_shared<Samples>(*this, file, ImageInfo{.sizes = sizes, .dtype = dtype});
  });
}

void WorkFolder::record(const std::string& entry) {
  // Other ranks start on the plan, which is the first entry, at once.
  is_worth_keeping_ |= journal_ || ranks_.size > 1;
  if (since_inputs_were_checked_.seconds() >
      std::max(kSecondsBetweenInputChecks, seconds_to_check_inputs_ / kShareOfInputChecks)) {
    const Stopwatch checking;
    require_unchanged(destination_.inputs);
    seconds_to_check_inputs_ = checking.seconds();
    since_inputs_were_checked_ = {};
  }
  naming("write", destination_.path, [&] {
    journal().add(inventory_.take_changes() + '\0' + checksums_.take_changes() + '\0' + entry);
  });
}

// The next round overwrites the state that the last one began from. So if any entry would outlast
// a loss of power, this round's must too.
void WorkFolder::settle() {
  result_.opened.reset();
  // Each rank checks the scratch that it reads. By now rank 0 has taken the old journals over.
  if (round_++ == 0 && ranks_.rank != 0) {
    naming("read", path_, [&] {
      for (const std::string& text : read_records()) checksums_.take_in(Record(text).checksums);
    });
  }
  // Without one rank's journal, its pieces would be solved again from a later round's state.
  if (ranks_.size > 1) {
    for (const fs::path& file : files(kJournal)) inventory_.add_name(file);
  }
  if (!journal_ || (ranks_.size == 1 && !journal_->was_flushed())) return;
  naming("write", destination_.path, [&] { journal().flush(); });
}

void WorkFolder::suspend() {
  naming("write", destination_.path, [&] { journal().flush(); });
}

Writer& WorkFolder::Result::writer() {
  if (opened) return *opened;
  const fs::path place = folder.path_ / kResult;
  folder.inventory_.require_kept(place);
  opened = folder.is_in_place_
               ? create_writer(folder.destination_.path, place, folder.plan_, "", 0)
               : std::make_unique<ArrayWriter>(Writing{.path = place, .info = info()},
                                               dense_layout(kAxes, info(), 0));
  return *opened;
}

void WorkFolder::Result::write_plane(const Region& plane, const std::byte* samples) {
  // A store's files change, so it checks them itself, as it is assembled.
  if (folder.plan_.format->is_store) return writer().write(plane, samples);
  const std::optional<fs::path> slice = writer().file_of(plane.origin);
  if (slice) folder.inventory_.require_kept(*slice);
  writer().write(plane, samples);
  folder.inventory_.add(slice ? *slice : folder.path_ / kResult);
}

void WorkFolder::Result::write(const Region& region, const std::byte* samples) {
  naming("write", folder.destination_.path, [&] {
    const Shape& sizes = info().sizes;
    const bool is_one_run = sizes.c == 1 && is_contiguous(whole(sizes), region) &&
                            !folder.plan_.format->is_store && !writer().file_of(region.origin);
    folder.write_planes(result_version(), region, samples, info().dtype, is_one_run,
                        std::bind_front(&Result::write_plane, this));
    writer().flush();
  });
}

void WorkFolder::assemble(const std::stop_token& stop) {
  if (!plan_.format->is_store) return;
  // A new writer sees what the other ranks have left.
  result_.opened.reset();
  naming("write", destination_.path, [&] { result_.writer().assemble(ranks_, stop); });
}

void WorkFolder::convert(const std::string& recipe, const std::stop_token& stop) {
  make_empty(path_ / kConverted, is_folder(plan_));
  const auto writer = create_writer(destination_.path, path_ / kConverted, plan_, recipe,
                                    destination_.options.jpeg_quality);
  WriterSink sink(*writer, plan_.info);
  copy_image(Samples(*this, std::string(kResult), plan_.info), sink, stop);
  writer->finish(recipe);
}

void WorkFolder::deliver(const std::string& recipe, const std::stop_token& stop) {
  require_unchanged(destination_.inputs);
  naming("write", destination_.path, [&] {
    require_whole(read_records());
    if (is_in_place_) return result_.writer().finish(recipe);
    journal().add(std::string(kScratchIsSpent));
    journal().flush();
    remove(kScratch);
    convert(recipe, stop);
  });
  AtomicFile(destination_.path, destination_.options.overwrite, kind_of(plan_),
             permissions_of(destination_))
      .commit_from(path_ / (is_in_place_ ? kResult : kConverted));
  discard();
}

}  // namespace quell::io
