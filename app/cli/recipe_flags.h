#pragma once

#include <map>

#include "app/cli/command.h"
#include "core/recipe.h"

namespace quell::cli {

/// The flags that make up a recipe. Those of the methods come from the method table.
class RecipeFlags {
 public:
  /// This object must outlive the options.
  void add_to(std::vector<Option>& options);

  /// The --recipe file, if any, with the other flags laid over it. Throws UsageError.
  Recipe recipe() const;

 private:
  void add_parameters(std::vector<Option>& options);
  void add_noise(std::vector<Option>& options);

  std::string file_, method_;
  /// As typed: what a parameter takes is known only once the method is.
  std::map<std::string, std::string> parameters_;
  std::vector<std::function<void(Recipe&)>> changes_;
};

}  // namespace quell::cli
