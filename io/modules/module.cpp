#include "io/modules/module.h"

#include <dlfcn.h>

#include "io/base/fault.h"

namespace quell::io {

const void* load_module(std::string_view name) {
  const auto path = module_folder() / fmt::format("{}.so", name);
  // Some of HDF5's filter plug-ins expect to find its functions in the program itself.
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  const void* table = library ? dlsym(library, fmt::format("quell_{}", name).c_str()) : nullptr;
  if (table == nullptr) refuse("a part of Quell is not installed properly ({})", dlerror());
  return table;
}

}  // namespace quell::io
