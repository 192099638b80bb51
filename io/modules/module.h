#pragma once

#include <filesystem>

namespace quell::io {

/// lib/quell, beside the program's own folder. It holds the programs in which GDCM and HDF5 run,
/// and what is seldom loaded.
inline std::filesystem::path module_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/quell";
}

}  // namespace quell::io
