#pragma once

#include <mutex>

#include "io/formats/dicom/elements.h"

namespace quell::io::dicom {

/// The frames of one file: x, y, channels and frames along z, in the type that is read. Refuses a
/// file without as many samples.
ImageInfo frames_in(const DataSet& set);

/// One file's pixel data. Reading is safe from several threads at once.
class Pixels {
 public:
  explicit Pixels(const std::filesystem::path& path);

  const ImageInfo& frames() const { return frames_; }
  /// `region` spans one frame.
  void read(const Region& region, std::byte* samples) const;

 private:
  /// Plain samples, and how they are arranged.
  struct Plain {
    std::shared_ptr<Bytes> bytes;
    Index offset = 0;
    bool is_planar = false, big_endian = false, is_ybr = false;
  };

  const Plain& plain() const;
  Plain unpack() const;
  void read_stored(const Region& region, std::byte* samples) const;
  void read_through_palette(const Region& region, std::byte* samples) const;

  std::filesystem::path path_;
  DataSet set_;
  ImageInfo stored_, frames_;
  mutable std::mutex mutex_;
  mutable std::optional<Plain> plain_;
};

}  // namespace quell::io::dicom
