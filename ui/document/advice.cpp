#include "ui/document/advice.h"

#include <array>
#include <utility>

namespace quell::ui {

std::string in_window_terms(std::string sentence) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kPhrases{{
      {"; add --overwrite to replace it", "; tick Replace to make it again"},
      {"; choose another --out-dir", "; choose another folder for the results"},
      {"; --each takes its files one by one", "; Slices One by One would list its files"},
      {"; --resume finishes it", "; running to the same file again finishes it"},
      {" with --resume, or give --overwrite without it to start anew", ", or start anew"},
      {"; give --memory ", "; under Settings > Memory, allow "},
  }};
  for (const auto& [flag, control] : kPhrases) {
    const std::size_t at = sentence.rfind(flag);
    if (at != sentence.npos) sentence.replace(at, flag.size(), control);
  }
  return sentence;
}

}  // namespace quell::ui
