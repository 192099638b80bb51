#pragma once

#include <filesystem>
#include <string_view>

// OpenCV and HDF5 take up to 80 ms to load, so each sits in a module that loads on first use.
// A module exports one table of functions, named quell_module.
namespace quell::io {

/// lib/quell, beside the program's own folder.
std::filesystem::path module_folder();

/// Throws a Fault if it cannot be loaded.
const void* load_module(std::string_view name);

template <class Table>
const Table& module_of() {
  static const auto* const table = static_cast<const Table*>(load_module(Table::kName));
  return *table;
}

}  // namespace quell::io

#define QUELL_MODULE extern "C" __attribute__((visibility("default"))) const
