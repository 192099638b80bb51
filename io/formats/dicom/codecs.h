#pragma once

#include <string>
#include <string_view>

#include "io/modules/gdcm.h"

namespace quell::io::dicom {

/// One compressed frame as interleaved little-endian samples. Safe from several threads at once.
std::string decode_frame(const GdcmRequest& frame, std::string_view stream);

}  // namespace quell::io::dicom
