#pragma once

#include <QPainter>

#include "ui/document/document.h"
#include "ui/view/panes.h"

namespace quell::ui {

/// Draws the panes with their captions, crosshair, scale bar and selection. While `peeking`, the
/// before side takes the place of the others.
void draw_scene(QPainter& painter, const Document& document, const PaneLayout& layout,
                bool peeking);

/// One pixel for each point of the grid, in the view's levels, colours and orientation.
QImage image_of(const Picture& picture, const Grid& grid, const ViewState& view,
                const ImageInfo& info);

/// Where the divider of a split pane lies.
double divider_of(const Pane& pane, const ViewState& view);

/// Light text on a dark plate, in a corner of `area`.
void draw_caption(QPainter& painter, const QRectF& area, Qt::Alignment corner, const QString& text);

/// Behind images, in light and dark themes alike, since a bright surround hides dim detail.
constexpr QColor kBackdrop(0x1b, 0x1c, 0x1f);

}  // namespace quell::ui
