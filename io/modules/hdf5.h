#pragma once

#include "io/base/reader.h"
#include "io/base/writer.h"
#include "io/modules/module.h"

namespace quell::io {

struct Hdf5Module {
  static constexpr std::string_view kName = "hdf5";

  std::unique_ptr<Reader> (*open)(const Opening& file);
  std::unique_ptr<Writer> (*create)(const Writing& writing, bool as_nexus);
};

// The entries of ImageInfo::metadata with which a writer copies the rest of the file that was read.
namespace hdf5 {

constexpr const char* kSourceFile = "hdf5/file";
constexpr const char* kSourceDataset = "hdf5/dataset";
/// As description_of() gave it when the file was read.
constexpr const char* kSourceDescription = "hdf5/description";
/// Set if the data set is the signal of a NeXus group.
constexpr const char* kSourceIsNexus = "hdf5/nexus";
/// The objects that are not copied, as a list for the user.
constexpr const char* kLeftOut = "hdf5/left_out";

/// What the file's other objects, such as axes, depend on.
inline std::string description_of(const ImageInfo& info) {
  return fmt::format("{} {} {} {}", fmt::join(per_axis(info.sizes), " "), info.array_axes,
                     quell::to_text(info.spacing), info.spacing == Spacing{} ? "" : info.unit);
}

}  // namespace hdf5
}  // namespace quell::io
