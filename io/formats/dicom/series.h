#pragma once

#include "io/base/metadata.h"
#include "io/formats/dicom/elements.h"

// Sorting the frames of DICOM files into volumes, from their headers alone.
namespace quell::io::dicom {

struct Frame {
  /// Which file, and which frame in it.
  Index file = 0, number = 0;
  Scaling scaling;
  /// In the patient's left, posterior and superior, in mm.
  std::optional<Vector> position;
  /// Orders the frames at one position: by time, echo, acquisition and instance.
  std::array<double, 4> rank{};
};

/// Frames of one series that have the same size, type and orientation.
struct Series {
  std::string uid, number, description, modality;
  /// Of one frame, with the spacing and frame interval that the headers state.
  ImageInfo frame;
  /// Along a row, then down a column; empty where they are not stated.
  std::vector<double> orientation;
  /// Its frames follow one another in time.
  bool is_film = false;
  bool is_compressed = false, counts_from_white = false;
  std::vector<Frame> frames;
};

/// The frames of file number `file`.
Series series_in(const DataSet& set, Index file);
bool belong_together(const Series& a, const Series& b);

/// Puts the frames in TZ order, and gives the image that they make. Its scaling is left to the
/// caller.
ImageInfo arrange(Series& series, std::vector<std::string>& notes);

}  // namespace quell::io::dicom
