#include <cmath>

#include "io/base/text.h"
#include "io/formats/formats.h"
#include "io/formats/mrc/header.h"

namespace quell::io {
namespace {

using namespace mrc;

constexpr Index kLongestExtended = Index{256} << 20;

DType type_of(const Header& header) {
  const Index mode = header.integer(kMode);
  // IMOD's bytes are unsigned unless it says otherwise.
  if (mode == 0 && header.is_from_imod() && header.integer(kImodFlags) % 2 == 0)
    return DType::uint8;
  const auto* found = std::ranges::find(kModes, mode, &std::pair<int, DType>::first);
  if (found == kModes.end()) {
    refuse("its MRC mode is {}{}, and Quell reads modes 0, 1, 2, 6 and 12", mode,
           mode == 3 || mode == 4 ? " (complex numbers)" : "");
  }
  return found->second;
}

void read_placement(const Header& header, ImageInfo& info) {
  const bool has_origin =
      header.real(kOrigin, 0) != 0 || header.real(kOrigin, 1) != 0 || header.real(kOrigin, 2) != 0;
  Placement place;
  for (int axis = 0; axis < 3; ++axis) {
    const int along = header.cell_axis(axis);
    const double angle = header.real(kAngles, axis);
    if (!info.spacing[axis] || (angle != 0 && !(std::fabs(angle - 90) < 1e-3))) return;
    place.axes[axis] = Placement{}.axes[along];
    place.origin[along] =
        has_origin ? header.real(kOrigin, along)
                   : static_cast<double>(header.integer(kStart, axis)) * *info.spacing[axis];
  }
  set_placement(info, place);
}

}  // namespace

bool is_mrc(const Opening& file) { return has_at(file.head, kMark, "MAP"); }

bool is_unmarked_mrc(const Opening& file) {
  if (file.head.size() < kHeaderSize) return false;
  const Header header(file.head);
  const auto* mode =
      std::ranges::find(kModes, header.integer(kMode), &std::pair<int, DType>::first);
  if (mode == kModes.end()) return false;
  double bytes = static_cast<double>(size_of(mode->second));
  for (int axis = 0; axis < 3; ++axis) {
    if (header.integer(kSizes, axis) < 1) return false;
    bytes *= static_cast<double>(header.integer(kSizes, axis));
  }
  constexpr std::array kEndings{".mrc", ".mrcs", ".map", ".rec", ".st", ".ali", ".ccp4"};
  return std::ranges::count(kEndings, lower_case(file.path.extension().string())) != 0 ||
         bytes ==
             static_cast<double>(file.size - Index{kHeaderSize} - header.integer(kExtendedSize));
}

std::unique_ptr<Reader> open_mrc(const Opening& file) {
  const Header header(file.bytes->text(0, kHeaderSize));
  auto reader = std::make_unique<ArrayReader>();
  ImageInfo& info = reader->image;
  info.dtype = type_of(header);
  info.sizes = {.z = header.integer(kSizes, 2),
                .y = header.integer(kSizes, 1),
                .x = header.integer(kSizes, 0)};
  const Index depth = header.integer(kSampling, 2), group = header.integer(kSpaceGroup);
  if (group >= kVolumeStack && group <= 630 && depth > 0 && info.sizes.z % depth == 0) {
    info.sizes.t = std::exchange(info.sizes.z, depth) / depth;
  }
  const Index extended = header.integer(kExtendedSize);
  if (extended < 0 || extended > kLongestExtended) {
    refuse("its extended header of {} bytes is outside the limit of 256 MiB", extended);
  }
  reader->attach(file.bytes, "TZYX", Index{kHeaderSize} + extended, header.big_endian);
  reader->about.format = "MRC";
  reader->about.axes = present_axes(kAxes, info.sizes);

  for (int axis = 0; axis < 3; ++axis) info.spacing[axis] = header.spacing(axis);
  info.unit = "angstrom";
  read_placement(header, info);
  std::string recipe;
  for (const std::string& label : header.labels()) {
    if (label.starts_with(kRecipeMark)) recipe += label.substr(kRecipeMark.size());
    // Other programs copy labels while they change the values, so this one is not trusted.
    if (label.starts_with(kScalingMark)) {
      const Scaling scaling = scaling_from(label.substr(kScalingMark.size()));
      reader->about.notes.push_back(
          fmt::format("The values are read as stored, without the scale in the labels (slope {:g}, "
                      "intercept {:g}).",
                      scaling.slope, scaling.intercept));
    }
  }
  set_entry(info, kRecipe, recipe);
  set_entry(info, kHeader, header.bytes);
  set_entry(info, kExtended, file.bytes->text(kHeaderSize, extended));
  set_entry(info, kHeaderKind, "MRC");
  return reader;
}

}  // namespace quell::io
