#include "app/cli/output.h"

namespace quell::cli {

void add_write_options(std::vector<Option>& options, WriteOptions& target) {
  const auto add = [&](const char* name, const char* value, const char* help, auto take) {
    options.push_back({name, value, help, take, "Writing"});
  };
  add("--dtype", "TYPE", "The type to store: same (the default), float32, uint16, …",
      [&target](const std::string& text) {
        target.dtype = text == "same" ? std::nullopt : std::optional(parse_dtype(text));
      });
  add("--rescale", "lo,hi",
      "Map these values to the ends of the integer type, and record the scale",
      [&target](const std::string& text) { target.rescale = parse_rescale(text); });
  add("--jpeg-quality", "N", "From 1 to 100; the default is 95",
      [&target](const std::string& text) {
        target.jpeg_quality = static_cast<int>(parse_integer("--jpeg-quality", text, 1, 100));
      });
  add("--overwrite", "", "Replace files that exist",
      [&target](const std::string&) { target.overwrite = true; });
}

std::unique_ptr<OutputImage> create_output(const std::string& path, const ImageInfo& info,
                                           const WriteOptions& options) {
  auto image = create_image(path, info, options);
  for (const std::string& note : image->plan().notes) tell(note);
  return image;
}

}  // namespace quell::cli
