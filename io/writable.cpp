#include "io/writable.h"

#include "io/base/text.h"
#include "io/formats/formats.h"

namespace quell {
namespace {

using namespace io;

const std::vector<Writable>& table() {
  using enum DType;
  constexpr unsigned kCalibrated = kHoldsSpacing | kHoldsFrameInterval | kHoldsScaling;
  // clang-format off
  static const std::vector<Writable> formats{
      {{"tiff", "TIFF", {".tif", ".tiff"}}, "ImageJ", kCalibrated, {},
       plan_tiff, create_imagej_tiff},
      {{"ome-tiff", "OME-TIFF", {".ome.tif", ".ome.tiff"}}, "OME", kCalibrated,
       {uint8, int8, uint16, int16, uint32, int32, float32, float64}, plan_ome_tiff, create_ome_tiff},
      {{"slices", "TIFF slices", {}}, "ImageJ", kCalibrated, {}, plan_slices, create_slices},
      {{"hdf5", "HDF5", {".h5", ".hdf5"}}, "HDF5", kCalibrated | kHoldsPlacement, {},
       plan_hdf5, create_hdf5},
      {{"nexus", "NeXus", {".nxs", ".nx"}}, "HDF5", kCalibrated | kHoldsPlacement, {},
       plan_hdf5, create_nexus},
      {{"nifti", "NIfTI", {".nii", ".nii.gz"}}, "NIfTI", kCalibrated | kHoldsPlacement | kAppliesScaling,
       {uint8, int8, uint16, int16, uint32, int32, uint64, int64, float32, float64},
       plan_nifti, create_nifti},
      {{"mrc", "MRC", {".mrc", ".map", ".mrcs", ".rec", ".st"}}, "MRC",
       kHoldsSpacing | kHoldsPlacement | kHoldsScaling, {int8, uint16, int16, float16, float32},
       plan_mrc, create_mrc},
      {{"npy", "NumPy", {".npy"}}, "", 0, {}, plan_npy, create_npy},
      {{"raw", "Raw", {".raw"}}, "", 0, {}, plan_raw, create_raw},
      {{"png", "PNG", {".png"}}, "PNG", kHoldsScaling, {uint8, uint16}, plan_png, create_png},
      {{"jpeg", "JPEG", {".jpg", ".jpeg"}}, "JPEG", kHoldsScaling, {uint8}, plan_jpeg, create_jpeg},
  };
  // clang-format on
  return formats;
}

/// The format with the longest ending that fits, and that ending's length.
std::pair<const WritableFormat*, std::size_t> by_ending(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().string());
  std::pair<const WritableFormat*, std::size_t> best{nullptr, 0};
  for (const WritableFormat& format : writable_formats()) {
    if (name.empty() && !path.empty() && format.extensions.empty()) return {&format, 0};
    for (const std::string_view ending : format.extensions) {
      if (name.ends_with(ending) && ending.size() > best.second) best = {&format, ending.size()};
    }
  }
  return best;
}

}  // namespace

const Writable& io::writable_for(const WritableFormat& format) {
  return table()[&format - writable_formats().data()];
}

std::span<const WritableFormat> writable_formats() {
  static const auto formats = [] {
    std::vector<WritableFormat> list;
    for (const Writable& writable : table()) list.push_back(writable.format);
    return list;
  }();
  return formats;
}

const WritableFormat& format_for(const std::filesystem::path& path) {
  if (const WritableFormat* format = by_ending(path).first) return *format;
  std::vector<std::string_view> endings;
  for (const WritableFormat& format : writable_formats()) {
    if (!format.extensions.empty()) endings.push_back(format.extensions[0]);
  }
  throw UsageError(fmt::format(
      "Cannot write '{}': its name must end in one of {}, or in / for a folder of slices.",
      path.string(), fmt::join(endings, ", ")));
}

std::string writable_extension(const std::filesystem::path& path) {
  const std::string name = path.filename().string();
  return name.substr(name.size() - by_ending(path).second);
}

}  // namespace quell
