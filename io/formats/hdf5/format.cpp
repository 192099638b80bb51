#include "io/base/metadata.h"
#include "io/formats/formats.h"
#include "io/modules/hdf5.h"

// The part that is always loaded. The rest of this folder makes up the module.
namespace quell::io {

bool is_hdf5(const Opening& file) {
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  // It may follow a user block, as in MATLAB's files.
  return std::ranges::any_of(std::array{0, 512, 1024, 2048},
                             [&](int offset) { return has_at(file.head, offset, kSignature); });
}

std::unique_ptr<Reader> open_hdf5(const Opening& file) {
  return module_of<Hdf5Module>().open(file);
}

void plan_hdf5(WritePlan& plan) {
  ImageInfo& info = plan.info;
  plan.bytes += 8192;
  if (entry(info, hdf5::kSourceFile).empty()) return;
  std::error_code ignored;
  if (entry(info, hdf5::kSourceDescription) != hdf5::description_of(info) ||
      !std::filesystem::exists(entry(info, hdf5::kSourceFile), ignored) ||
      (plan.format->id == "nexus" && entry(info, hdf5::kSourceIsNexus).empty())) {
    plan.notes.emplace_back("The output holds the image alone, without the input's other objects.");
    set_entry(info, hdf5::kSourceFile, "");
  } else if (const auto names = entry(info, hdf5::kLeftOut); !names.empty()) {
    plan.notes.push_back(fmt::format("Left out, being large or in other files: {}.", names));
  }
}

std::unique_ptr<Writer> create_hdf5(const Writing& writing) {
  return module_of<Hdf5Module>().create(writing, false);
}

std::unique_ptr<Writer> create_nexus(const Writing& writing) {
  return module_of<Hdf5Module>().create(writing, true);
}

}  // namespace quell::io
