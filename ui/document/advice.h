#pragma once

#include <string>

namespace quell::ui {

/// The engine's sentence, naming the window's controls where it advises a flag.
std::string in_window_terms(std::string sentence);

}  // namespace quell::ui
