#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/stream/ranks.h"
#include "io/base/format.h"
#include "io/base/image_file.h"
#include "io/base/layout.h"

namespace quell::io {

/// One format's file in the making. It gets each row once, and failures are Faults.
class Writer {
 public:
  virtual ~Writer() = default;

  virtual void write(const Region& region, const std::byte* samples) = 0;
  /// For formats that a stopped run can go on with: puts what write() has held back in the files.
  virtual void flush() {}
  /// Once every row is written, all ranks call it to make what follows from them, such as a
  /// pyramid. Then rank 0 alone finishes.
  virtual void assemble(Ranks& /*ranks*/, const std::stop_token& /*stop*/) {}
  /// `recipe` is JSON on one line and in ASCII, or empty.
  virtual void finish(const std::string& recipe) = 0;
  /// Rows of one plane that were written, for formats that a stopped run can go on with.
  virtual void read_back(const Region& /*region*/, std::byte* /*samples*/) {
    refuse("it cannot be read before it is finished");
  }
  /// Where the format is a folder, the file that takes this plane.
  virtual std::optional<std::filesystem::path> file_of(const Position& /*plane*/) const {
    return std::nullopt;
  }
};

struct Writing {
  /// Where to write. It exists, and is empty.
  std::filesystem::path path;
  /// As writable_extension() gives it for the final name, in lower case.
  std::string extension;
  ImageInfo info;
  /// What finish() is expected to get, for formats that must leave room for it.
  std::string recipe;
  int jpeg_quality = 0;
  Compression compression = Compression::none;
};

/// For formats whose samples are one dense array.
class ArrayWriter : public Writer {
 public:
  ArrayWriter(const Writing& writing, const Layout& layout)
      : info_(writing.info), file_(writing.path, File::Mode::write), layout_(layout) {
    file_.resize(layout.offset + info_.sizes.count() * layout.width);
    file_.expect_filling();
  }

  void write(const Region& region, const std::byte* samples) override {
    write_array(file_, layout_, region, samples);
  }
  void read_back(const Region& region, std::byte* samples) override {
    read_array(file_, layout_, region, samples);
  }
  void finish(const std::string& /*recipe*/) override { file_.close(); }

 protected:
  ImageInfo info_;
  File file_;
  Layout layout_;
};

}  // namespace quell::io
