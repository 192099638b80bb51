#pragma once

#include <atomic>
#include <filesystem>
#include <optional>

#include "core/base/setting_error.h"
#include "core/stream/ranks.h"
#include "core/stream/workspace.h"
#include "io/base/writer.h"
#include "io/jobs/checksums.h"
#include "io/jobs/destination.h"
#include "io/jobs/inventory.h"
#include "io/jobs/journal.h"

namespace quell::io {

/// The work folder is another job's, or is damaged, so resuming is not to be advised.
class UnusableWork : public Worded<Error> {
 public:
  using Worded::Worded;
};

/// The folder in which a streamed run keeps its result, scratch and journals. Every rank has one of
/// these, and rank 0 makes and removes the folder. Failures name the destination.
class WorkFolder final : public Workspace {
 public:
  /// All ranks must call it.
  WorkFolder(const Destination& destination, const WritePlan& plan, Ranks& ranks);
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  /// Removes the folder unless is_kept().
  ~WorkFolder() override;

  std::vector<std::string> begin(const std::string& identity) override;
  Index room() const override;
  std::shared_ptr<Store> open(const std::string& name, const Shape& sizes, DType dtype) override;
  void record(const std::string& entry) override;
  void settle() override;

  Sink& result() { return result_; }
  /// The disk that the result takes on its way.
  Index result_bytes() const;
  /// For all ranks, once they have settled: makes what follows from the samples, such as a pyramid.
  void assemble(const std::stop_token& stop);
  /// For rank 0, once every rank has assembled: gives the result its format and its name.
  void deliver(const std::string& recipe, const std::stop_token& stop);
  /// Whether another attempt could go on from here.
  bool is_kept() const {
    return is_worth_keeping_ && !destination_.is_derived && !destination_.inputs.empty();
  }
  /// Makes the work so far safe from a restart, and visible to other machines.
  void suspend();
  void discard() { is_worth_keeping_ = false; }

 private:
  class Samples;
  class SeparateRows;

  /// Opens its file when first written, so that rank 0 has made it by then.
  struct Result final : Sink {
    explicit Result(WorkFolder& given) : folder(given) {}
    const ImageInfo& info() const override { return folder.plan_.info; }
    void write(const Region& region, const std::byte* samples) override;
    Writer& writer();
    /// Notes the file that takes the plane, so that its loss is noticed.
    void write_plane(const Region& plane, const std::byte* samples);

    WorkFolder& folder;
    std::unique_ptr<Writer> opened;
  };

  /// Makes and locks the folder. Returns the identity of the job that it holds, if any.
  std::string claim();
  std::vector<std::filesystem::path> files(std::string_view prefix) const;
  void remove(std::string_view prefix) const;
  void start_afresh(const std::string& identity);
  /// What every journal holds, of this attempt and earlier ones.
  std::vector<std::string> read_records() const;
  /// Refuses a folder that lacks a file which the records rest on.
  void require_whole(const std::vector<std::string>& records);
  /// Returns the entries.
  std::vector<std::string> take_over(const std::vector<std::string>& records);
  Journal& journal();
  /// Calls `write` for each plane, or for all if they are one run in one file, and notes each
  /// plane's checksum.
  void write_planes(const Checksums::Version& version, const Region& region,
                    const std::byte* samples, DType dtype, bool is_one_run,
                    const std::function<void(const Region&, const std::byte*)>& write);
  /// Refuses a file whose contents are not what an earlier attempt wrote.
  void require_intact(const Checksums::Version& version, const Region& region, DType dtype,
                      const Checksums::Read& read);
  [[noreturn]] void refuse_as(const std::string& file, std::string_view harm) const;
  /// From bare samples to the destination's format.
  void convert(const std::string& recipe, const std::stop_token& stop);

  const Destination& destination_;
  const WritePlan& plan_;
  Ranks& ranks_;
  std::filesystem::path path_;
  Inventory inventory_{path_};
  Checksums checksums_;
  /// How often settle() was called, which every rank and attempt counts alike.
  std::atomic<Index> round_ = 0;
  Stopwatch since_inputs_were_checked_;
  double seconds_to_check_inputs_ = 0;
  /// The result is written in the file's own format; otherwise as bare samples, and converted.
  bool is_in_place_;
  /// The disk may lose what several machines write to one file, so scratch is in SeparateRows.
  bool shares_no_file_;
  /// Names the job. Rank 0 holds it locked, from begin() on.
  std::unique_ptr<File> job_file_;
  std::optional<Journal> journal_;
  Result result_{*this};
  bool is_worth_keeping_ = false;
};

}  // namespace quell::io
