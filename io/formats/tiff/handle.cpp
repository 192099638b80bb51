#include "io/formats/tiff/handle.h"

#include <cstdarg>
#include <cstdio>
#include <utility>

#include "io/base/text.h"

namespace quell::io {
namespace {

constexpr Index kLargestAllocation = Index{2} << 30;
constexpr toff_t kFurthest = toff_t{1} << 62;

}  // namespace

TiffHandle::TiffHandle(const Bytes& bytes, Index size) : bytes_(bytes), size_(size) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kLargestAllocation);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  // "m" turns memory mapping off, and "c" leaves strips as they are stored.
  tiff_.reset(TIFFClientOpenExt(
      "TIFF", "rmc", this, read, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; }, seek,
      [](thandle_t) { return 0; },
      [](thandle_t self) { return static_cast<toff_t>(static_cast<TiffHandle*>(self)->size_); },
      nullptr, nullptr, options.get()));
  check(tiff_ != nullptr);
}

void TiffHandle::check(bool succeeded) {
  const std::string complaint = std::exchange(complaint_, "");
  // libtiff passes over a tag that lies beyond the end, though it may hold the axes or the spacing.
  if (missing_ > 0) refuse_as_truncated(size_, std::exchange(missing_, 0));
  if (std::exchange(is_corrupt_, false) || !succeeded) {
    refuse("it is damaged ({})", complaint.empty() ? "libtiff gives no reason" : complaint);
  }
}

std::string TiffHandle::text(std::uint32_t tag) const {
  const char* value = nullptr;
  return TIFFGetField(get(), tag, &value) == 1 && value != nullptr ? value : "";
}

std::pair<Index, std::string_view> TiffHandle::private_tag(std::uint32_t tag) const {
  const TIFFField* field = TIFFFindField(get(), tag, TIFF_ANY);
  std::uint32_t count = 0;
  const char* values = nullptr;
  if (field == nullptr || TIFFFieldSetGetCountSize(field) != 4 ||
      TIFFGetField(get(), tag, &count, &values) != 1 || values == nullptr) {
    return {};
  }
  return {count, {values, std::size_t{count} * TIFFFieldSetGetSize(field)}};
}

tmsize_t TiffHandle::read(thandle_t self, void* into, tmsize_t count) {
  auto& handle = *static_cast<TiffHandle*>(self);
  handle.missing_before_ = handle.missing_;
  if (count > handle.size_ - handle.position_) {
    handle.missing_ = std::max(handle.missing_, handle.position_ + count);
    return 0;
  }
  try {
    handle.bytes_.read(handle.position_, count, static_cast<std::byte*>(into));
  } catch (const Fault& fault) {
    handle.complaint_ = fault.what();
    return -1;
  }
  handle.position_ += count;
  return count;
}

toff_t TiffHandle::seek(thandle_t self, toff_t offset, int whence) {
  auto& handle = *static_cast<TiffHandle*>(self);
  const Index base = whence == SEEK_CUR ? handle.position_ : whence == SEEK_END ? handle.size_ : 0;
  handle.position_ = static_cast<Index>(std::min(base + offset, kFurthest));
  return handle.position_;
}

int TiffHandle::on_error(TIFF*, void* self, const char*, const char* format, va_list values) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, values);
  std::string& complaint = static_cast<TiffHandle*>(self)->complaint_;
  if (complaint.empty()) complaint = printable(trimmed(text.data()));
  return 1;
}

int TiffHandle::on_warning(TIFF* tiff, void* self, const char* module, const char* format,
                           va_list values) {
  auto& handle = *static_cast<TiffHandle*>(self);
  if (std::string_view(format).starts_with("IO error during reading of \"%s\"; tag ignored")) {
    // Editors leave stale offsets in tags that they do not understand.
    constexpr std::array kNeeded{"ImageDescription", "XResolution", "YResolution", "Tag 33629",
                                 "Tag 34412"};
    const std::string_view name = va_arg(values, const char*);
    if (std::ranges::count(kNeeded, name) == 0) handle.missing_ = handle.missing_before_;
    return 1;
  }
  // These decoders only warn of corrupt data, and carry on with made-up values.
  const std::string_view source = module ? module : "";
  if (source == "JPEGLib" || source.starts_with("Fax")) {
    handle.is_corrupt_ = true;
    on_error(tiff, self, module, format, values);
  }
  return 1;
}

}  // namespace quell::io
