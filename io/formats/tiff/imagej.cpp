#include "io/formats/tiff/imagej.h"

#include <map>

#include "io/base/metadata.h"
#include "io/base/text.h"
#include "io/base/units.h"

namespace quell::io {
namespace {

/// The description's lines that Quell does not write itself.
constexpr const char* kLines = "imagej/lines";
/// The type and scaling that the display range and calibration refer to.
constexpr const char* kEncoding = "tiff/encoding";
/// Followed by the block's type and number. Numbers in blocks are little-endian.
constexpr std::string_view kBlock = "imagej/block/";

using Fields = std::map<std::string, std::string, std::less<>>;

Fields fields_in(std::string_view description) {
  Fields fields;
  for (const std::string_view line : split(description, '\n')) {
    const auto equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    fields[std::string(trimmed(line.substr(0, equals)))] = trimmed(line.substr(equals + 1));
  }
  return fields;
}

std::string take(Fields& fields, const std::string& key) {
  auto node = fields.extract(key);
  return node ? std::move(node.mapped()) : "";
}

/// ImageJ writes what is beyond ASCII as Java does.
std::string unit_from(std::string unit) {
  for (const auto& [escape, letter] : {std::pair{"\\u00b5", "u"},
                                       {"\\u03bc", "u"},
                                       {"\\u00c5", "\u00c5"},
                                       {"\\u212b", "\u00c5"}}) {
    if (lower_case(unit).starts_with(escape)) unit.replace(0, 6, letter);
  }
  return canonical_unit(unit);
}

Index take_count(Fields& fields, const std::string& key) {
  const std::string text = take(fields, key);
  const Index count = text.empty() ? 1 : to_integer(text).value_or(-1);
  if (count < 0 || count >= Index{1} << 31) {
    refuse("its ImageJ description has '{}' for {}", printable(text.substr(0, 20)), key);
  }
  return std::max<Index>(count, 1);
}

void read_spacing(Fields& fields, ImageInfo& info) {
  info.unit = unit_from(take(fields, "unit"));
  info.spacing[2] = as_spacing(to_number(take(fields, "spacing")), 12);
  if (info.unit.empty() && info.spacing[0] == 1 && info.spacing[1] == 1 && !info.spacing[2]) {
    info.spacing = {};
  }
  for (const auto& [axis, key] : {std::pair{1, "yunit"}, {2, "zunit"}}) {
    const std::string unit = take(fields, key);
    if (unit.empty() || !info.spacing[axis]) continue;
    const auto ratio = length_ratio(unit_from(unit), info.unit);
    info.spacing[axis] = ratio ? as_spacing(*info.spacing[axis] * *ratio) : std::nullopt;
  }
}

std::string encoding_text(const ImageInfo& info) {
  return fmt::format("{} {}", name_of(info.dtype), scaling_text(info.scaling));
}

std::string calibration_note(Fields fields) {
  const auto offset = to_number(fields["c0"]), slope = to_number(fields["c1"]);
  const bool is_line = fields["cf"] == "0" && offset && slope;
  return fmt::format("The values are read as stored, without ImageJ's intensity calibration{}.",
                     is_line ? fmt::format(" (slope {:g}, intercept {:g})", *slope, *offset) : "");
}

/// Of the numbers in a block of this type.
Index width_in(std::string_view type) {
  return type == "rang" ? 8 : type == "info" || type == "labl" || type == "prop" ? 2 : 1;
}

}  // namespace

Stack read_imagej(std::string_view description, Index samples, ImageInfo& info,
                  std::vector<std::string>& notes) {
  Fields fields = fields_in(description);
  const bool states_images = fields.contains("images");
  const Index images = take_count(fields, "images");
  Stack stack{
      {take_count(fields, "frames"), take_count(fields, "channels"), take_count(fields, "slices")}};
  Shape& counts = stack.counts;
  checked_bytes(counts, DType::uint8);
  // A 48-bit colour picture counts its samples as channels.
  if (samples > 1 && counts.c == samples && counts.count() != images) counts.c = 1;
  if (counts.count() == 1) counts.z = images;
  if (states_images && counts.count() != images) {
    notes.push_back(
        fmt::format("The ImageJ description has {} images, but {} channels, {} slices and {} "
                    "frames; all are read as slices.",
                    images, counts.c, counts.z, counts.t));
    counts = {.z = images};
  }
  const std::string order = lower_case(take(fields, "order"));
  if (std::ranges::is_permutation(order, std::string_view("czt"))) {
    std::transform(order.rbegin(), order.rend(), stack.order.begin(),
                   [](char axis) { return axis - 'a' + 'A'; });
  }

  read_spacing(fields, info);
  if (const auto found = fields.find("finterval"); found != fields.end()) {
    const auto unit = seconds_in(fields.contains("tunit") ? fields["tunit"] : "sec");
    set_frame_interval(info, to_number(found->second).value_or(0) * unit.value_or(0));
  }
  info.scaling = scaling_from(take(fields, "quell_scaling"));
  set_entry(info, kRecipe, take(fields, "quell_recipe"));
  if (info.scaling != Scaling{}) {
    for (const char* key : {"cf", "c0", "c1"}) take(fields, key);
  }
  if (fields.contains("cf")) notes.push_back(calibration_note(fields));
  for (const char* key : {"ImageJ", "SCIFIO", "hyperstack"}) take(fields, key);
  if (fields.contains("mode") && fields["mode"] == "grayscale") take(fields, "mode");
  std::string lines;
  for (const auto& [key, value] : fields) lines += fmt::format("{}={}\n", key, value);
  set_entry(info, kLines, lines);
  set_entry(info, kEncoding, encoding_text(info));
  set_entry(info, kHeaderKind, "ImageJ");
  return stack;
}

void read_imagej_blocks(std::string_view counts, std::string_view blocks, ImageInfo& info) {
  const bool big_endian = blocks.starts_with("IJIJ");
  if (counts.size() < 4 || (!big_endian && !blocks.starts_with("JIJI"))) return;
  const std::string_view header = blocks.substr(0, get<std::uint32_t>(counts, 0));
  blocks.remove_prefix(header.size());
  counts.remove_prefix(4);
  for (std::size_t at = 4; at + 8 <= header.size(); at += 8) {
    const std::string type = bytes_of(get<std::uint32_t>(header, at, big_endian), true);
    const Index number = get<std::uint32_t>(header, at + 4, big_endian), width = width_in(type);
    for (Index i = 0; i < number && counts.size() >= 4; ++i, counts.remove_prefix(4)) {
      std::string block(blocks.substr(0, get<std::uint32_t>(counts, 0)));
      blocks.remove_prefix(block.size());
      if (big_endian) {
        swap_bytes(reinterpret_cast<std::byte*>(block.data()), std::ssize(block) / width, width);
      }
      info.metadata[fmt::format("{}{}/{:010}", kBlock, type, i)] = std::move(block);
    }
  }
}

std::string imagej_description(const ImageInfo& info, const std::string& recipe) {
  const Shape counts = stack_of(info).counts;
  Fields kept = fields_in(entry(info, kLines));
  if (entry(info, kEncoding) != encoding_text(info) && info.scaling != Scaling{}) {
    for (const char* key : {"min", "max", "cf", "c0", "c1", "c2", "c3", "c4"}) take(kept, key);
  }
  const Vector cropped = crop_origin(info);
  for (int axis = 0; axis < 3; ++axis) {
    const std::string key = fmt::format("{}origin", "xyz"[axis]);
    if (cropped[axis] != 0 && kept.contains(key)) {
      kept[key] = fmt::to_string(to_number(kept[key]).value_or(0) - cropped[axis]);
    }
  }
  if (counts.c > 1) kept.try_emplace("mode", "grayscale");
  if (const auto seconds = entry(info, kFrameInterval); !seconds.empty()) {
    kept.try_emplace("finterval", seconds);
  }
  if (info.scaling != Scaling{}) {
    // ImageJ shows calibrated values by the straight line c0 + c1 x.
    kept["cf"] = "0";
    kept["c0"] = fmt::to_string(info.scaling.intercept);
    kept["c1"] = fmt::to_string(info.scaling.slope);
    kept["quell_scaling"] = scaling_text(info.scaling);
  }
  if (!recipe.empty()) kept["quell_recipe"] = recipe;

  std::string text = fmt::format("ImageJ=1.53t\nimages={}\n", counts.count());
  for (const auto& [key, count] :
       {std::pair{"channels", counts.c}, {"slices", counts.z}, {"frames", counts.t}}) {
    if (count > 1) text += fmt::format("{}={}\n", key, count);
  }
  if (counts.c > 1 || counts.t > 1) text += "hyperstack=true\n";
  if (!info.unit.empty()) {
    text += fmt::format("unit={}\n", info.unit == "angstrom" ? "\\u00C5" : printable(info.unit));
  }
  if (info.spacing[2]) text += fmt::format("spacing={}\n", *info.spacing[2]);
  for (const auto& [key, value] : kept) text += fmt::format("{}={}\n", key, value);
  return text;
}

ImageJBlocks imagej_blocks(const ImageInfo& info) {
  std::map<std::string, std::vector<std::string_view>> by_type;
  for (const auto& [key, block] : info.metadata) {
    if (key.starts_with(kBlock)) by_type[key.substr(kBlock.size(), 4)].push_back(block);
  }
  const auto keep_if = [&](const char* type, bool still_fits) {
    if (!still_fits) by_type.erase(type);
  };
  const bool is_whole = entry(info, kCropOrigin).empty();
  const Shape counts = stack_of(info).counts;
  keep_if("labl", std::ssize(by_type["labl"]) == counts.count());
  keep_if("luts", std::ssize(by_type["luts"]) == counts.c);
  keep_if("rang", info.scaling == Scaling{} || entry(info, kEncoding) == encoding_text(info));
  keep_if("roi ", is_whole);
  keep_if("over", is_whole);
  if (by_type.empty()) return {};

  std::string header = "JIJI", body;
  std::vector<std::uint32_t> lengths{0};
  for (const auto& [type, blocks] : by_type) {
    header += std::string(type.rbegin(), type.rend()) + bytes_of<std::uint32_t>(blocks.size());
    for (const std::string_view block : blocks) {
      lengths.push_back(block.size());
      body += block;
    }
  }
  lengths[0] = header.size();
  return {lengths, header + body};
}

}  // namespace quell::io
