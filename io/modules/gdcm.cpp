#include "io/modules/gdcm.h"

#include <gdcmImageReader.h>
#include <gdcmTrace.h>

#include "io/base/fault.h"

namespace quell::io {
namespace {

GdcmModule::Decoded decode(const std::filesystem::path& path, Index bytes) try {
  [[maybe_unused]] static const bool is_silenced = [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
    return true;
  }();
  gdcm::ImageReader reader;
  reader.SetFileName(path.c_str());
  const gdcm::Image* image = reader.Read() ? &reader.GetImage() : nullptr;
  GdcmModule::Decoded decoded;
  if (image != nullptr && static_cast<Index>(image->GetBufferLength()) == bytes) {
    decoded.samples.resize(bytes);
    if (image->GetBuffer(decoded.samples.data())) {
      decoded.is_planar = image->GetPlanarConfiguration() == 1;
      return decoded;
    }
  }
  refuse("its compressed pixel data are damaged, or of a kind that GDCM does not decode");
} catch (const gdcm::Exception&) {
  refuse("its compressed pixel data are damaged");
}

}  // namespace

QUELL_MODULE GdcmModule quell_module{decode};

}  // namespace quell::io
