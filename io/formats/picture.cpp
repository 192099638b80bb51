#include "io/formats/picture.h"

#include "io/base/metadata.h"
#include "io/modules/opencv.h"

namespace quell::io {
namespace {

// OpenCV's own limits.
constexpr Index kMostPixels = Index{1} << 30;
constexpr Index kLongestSide = 1'000'000;
constexpr Index kLargestFile = (Index{1} << 31) - 1;

class PictureWriter final : public Writer {
 public:
  using Encode = std::function<std::string(const Image&, const std::string&)>;

  PictureWriter(const Writing& writing, Encode encode)
      : file_(writing.path, File::Mode::write), image_(writing.info), encode_(std::move(encode)) {}

  void write(const Region& region, const std::byte* samples) override {
    image_.write(region, samples);
  }
  void finish(const std::string& recipe) override {
    file_.write(0, encode_(image_, recipe));
    file_.close();
  }

 private:
  File file_;
  Image image_;
  Encode encode_;
};

}  // namespace

PictureReader::PictureReader(const Opening& file, std::string format, Index width, Index height,
                             Index channels, DType dtype, int orientation)
    : bytes_(file.bytes),
      size_(file.size),
      stored_{.sizes = {.c = channels, .y = height, .x = width},
              .dtype = dtype,
              .rgb = channels >= 3,
              .alpha = channels % 2 == 0},
      orientation_(orientation) {
  checked_bytes(stored_.sizes, dtype);
  if (width * height > kMostPixels || std::max(width, height) > kLongestSide ||
      size_ > kLargestFile) {
    refuse("at {} × {} it is past the limit for pictures: 2^30 pixels, {} along a side and 2 GiB",
           width, height, kLongestSide);
  }
  image = stored_;
  if (orientation > 4) std::swap(image.sizes.x, image.sizes.y);
  about = {
      .format = std::move(format), .axes = present_axes("YXC", image.sizes), .compressed = true};
}

void PictureReader::read(const Region& region, std::byte* samples) const {
  {
    const std::scoped_lock lock(mutex_);
    if (!decoded_) {
      std::string file = bytes_->text(0, size_);
      if (prepare) file = prepare(file);
      Image decoded(stored_);
      module_of<OpenCvModule>().decode(file, decoded);
      decoded_ = std::move(decoded);
    }
  }
  const Index width = size_of(image.dtype);
  PerAxis strides = strides_of(kAxes, stored_.sizes, width);
  const std::byte* first = decoded_->data();
  const auto reverse = [&](int axis) {
    first += (per_axis(stored_.sizes)[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  };
  const auto is_among = [&](std::string_view digits) {
    return digits.find(static_cast<char>('0' + orientation_)) != std::string_view::npos;
  };
  if (is_among("3467")) reverse(3);
  if (is_among("2378")) reverse(4);
  if (is_among("5678")) std::swap(strides[3], strides[4]);
  copy_strided(first + offset_at(region.origin, strides), strides, samples,
               strides_of(kAxes, region.size, width), region.size, width);
}

void plan_picture(WritePlan& plan, std::initializer_list<Index> channel_counts,
                  Index longest_side) {
  ImageInfo& info = plan.info;
  const Shape& sizes = info.sizes;
  const std::string_view name = plan.format->name;
  if (sizes.z > 1 || sizes.t > 1) {
    refuse("{} holds one plane, and the image is {}; use TIFF, or pick a slice with --crop", name,
           describe(sizes));
  }
  if (std::ranges::count(channel_counts, sizes.c) == 0) {
    refuse("{} cannot hold {} channels; use TIFF", name, sizes.c);
  }
  if (std::max(sizes.x, sizes.y) > longest_side || sizes.x * sizes.y > kMostPixels) {
    refuse("{} is past the limit for {}; use TIFF", describe(sizes), name);
  }
  const bool rgb = sizes.c >= 3, alpha = sizes.c % 2 == 0;
  if (rgb != info.rgb || alpha != info.alpha) {
    plan.notes.push_back(fmt::format("{} takes the {} channels as {}{}.", name, sizes.c,
                                     rgb ? "RGB" : "grey", alpha ? " and opacity" : ""));
  }
  info.rgb = rgb;
  info.alpha = alpha;
  plan.compressed = true;
}

std::unique_ptr<Writer> create_picture(const Writing& writing, PictureWriter::Encode encode) {
  return std::make_unique<PictureWriter>(writing, std::move(encode));
}

std::vector<std::pair<std::string, std::string>> own_texts(const ImageInfo& info,
                                                           const std::string& recipe) {
  std::vector<std::pair<std::string, std::string>> texts;
  if (!recipe.empty()) texts.emplace_back("quell_recipe", recipe);
  if (info.scaling != Scaling{}) texts.emplace_back("quell_scaling", scaling_text(info.scaling));
  return texts;
}

bool take_own_text(ImageInfo& info, std::string_view key, std::string_view value) {
  if (key == "quell_recipe") set_entry(info, kRecipe, value);
  if (key == "quell_scaling") info.scaling = scaling_from(value);
  return key == "quell_recipe" || key == "quell_scaling";
}

}  // namespace quell::io
