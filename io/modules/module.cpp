#include "io/modules/module.h"

#include <dlfcn.h>

#include "io/base/fault.h"

namespace quell::io {

const void* load_module(std::string_view name) {
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  const auto path = prefix / "lib/quell" / fmt::format("{}.so", name);
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void* table = library ? dlsym(library, "quell_module") : nullptr;
  if (table == nullptr) refuse("a part of Quell is not installed properly ({})", dlerror());
  return table;
}

}  // namespace quell::io
