#pragma once

#include <QString>

namespace quell::ui {

/// Takes "light" or "dark"; any other name is the desktop's own colours.
void apply_theme(const QString& name);

}  // namespace quell::ui
