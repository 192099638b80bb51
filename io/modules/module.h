#pragma once

#include <filesystem>
#include <string_view>

// The picture codecs and HDF5 each sit in a module, so that their libraries load on first use.
// A module exports one table of functions, named after it, such as quell_hdf5.
namespace quell::io {

/// lib/quell, beside the program's own folder.
inline std::filesystem::path module_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/quell";
}

/// Throws a Fault if it cannot be loaded.
const void* load_module(std::string_view name);

template <class Table>
const Table& module_of() {
  static const auto* const table = static_cast<const Table*>(load_module(Table::kName));
  return *table;
}

}  // namespace quell::io

#define QUELL_MODULE extern "C" __attribute__((visibility("default"))) const
