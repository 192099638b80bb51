#pragma once

#include <QString>

namespace quell::ui {

/// One look on every desktop, which follows the palette.
void apply_style();
/// Takes "light" or "dark"; any other name is the desktop's own colours.
void apply_theme(const QString& name);

}  // namespace quell::ui
