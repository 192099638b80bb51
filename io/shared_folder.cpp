#include "io/shared_folder.h"

#include <fmt/format.h>

#include <optional>

#include "io/atomic_file.h"

namespace quell::io {

void require_shared(const std::filesystem::path& folder, Team& team) {
  if (team.size == 1) return;
  // Its temporary name is new and random, so neither a leftover nor a cached listing can answer.
  std::optional<AtomicFile> marker;
  if (team.rank == 0) marker.emplace(folder / ".quell", true);
  const std::string name = team.gather(marker ? marker->temporary().filename().string() : "")[0];

  std::error_code ignored;
  const bool sees = marker || std::filesystem::exists(folder / name, ignored);
  const std::optional<int> rank = team.first_to_differ(sees ? name : "");
  if (!rank) return;
  throw Error(
      fmt::format("Ranks 0 and {} do not share the folder '{}'; write to a file system that "
                  "all their machines share.",
                  *rank, folder.string()));
}

}  // namespace quell::io
