#include "ui/view/scene.h"

#include <cmath>

#include "io/base/parallel.h"
#include "ui/common/text.h"
#include "ui/display/colours.h"
#include "ui/display/levels.h"

namespace quell::ui {
namespace {

std::span<Colour> pixels_of(QImage& image) {
  return {reinterpret_cast<Colour*>(image.bits()), image.sizeInBytes() / sizeof(Colour)};
}

QImage image_for(const Grid& grid) {
  return {static_cast<int>(grid.columns.size()), static_cast<int>(grid.rows.size()),
          QImage::Format_RGB32};
}

QImage as_seen(QImage image, Plane plane, const Orientation& orientation) {
  image.mirror(orientation.is_mirrored(axes_of(plane).across),
               orientation.is_mirrored(axes_of(plane).down));
  if (!orientation.is_transposed(plane)) return image;
  return image.transformed(QTransform().rotate(90)).mirrored(true, false);
}

/// Every voxel or, where they outnumber the pixels, the nearest to each pixel. Averaging would hide
/// the noise that is being judged.
std::vector<Index> indices_for(const Region& region, int axis, double pixels_per_voxel) {
  const Index length = along(region.size, axis);
  std::vector<Index> indices(std::clamp<double>(std::round(length * pixels_per_voxel), 1, length));
  for (Index i = 0; i < std::ssize(indices); ++i) {
    indices[i] = along(region.origin, axis) + (2 * i + 1) * length / (2 * std::ssize(indices));
  }
  return indices;
}

/// Drops the grid's points that lie to the left or right of `area`, and narrows `voxels`, which the
/// grid spans, to match.
void narrow_to(const QRectF& area, const Pane& pane, Grid& grid, QRectF& voxels) {
  std::vector<Index>& indices = pane.transposed ? grid.rows : grid.columns;
  const double first = pane.transposed ? voxels.top() : voxels.left();
  const double step = (pane.transposed ? voxels.height() : voxels.width()) / indices.size();
  const auto place_of = [&](QPointF point) {
    const QPointF at = pane.to_voxels(point);
    return std::clamp<double>(((pane.transposed ? at.y() : at.x()) - first) / step, 0,
                              indices.size());
  };
  const double left = place_of(area.topLeft()), right = place_of(area.topRight());
  const Index begin = std::floor(std::min(left, right)), end = std::ceil(std::max(left, right));
  indices = std::vector(indices.begin() + begin, indices.begin() + end);
  const double from = first + begin * step, length = (end - begin) * step;
  voxels = pane.transposed ? QRectF(voxels.left(), from, voxels.width(), length)
                           : QRectF(from, voxels.top(), length, voxels.height());
}

/// The pixels of a pane of `size` that the volume may cover.
QRect bounds_of_volume(const VolumeTransform& transform, const Shape& sizes, QSizeF size) {
  QPolygonF corners;
  for (int bits = 0; bits < 8; ++bits) {
    const auto [x, y] = transform.corner(bits, sizes);
    corners << QPointF(x, y);
  }
  return (corners.boundingRect() & QRectF({}, size)).toAlignedRect();
}

/// In bands of rows, on several cores, since a GPU's preview takes less time than painting it.
void paint_picture(const Picture& picture, const Grid& grid, const ViewState& view,
                   const ImageInfo& info, QImage& image) {
  constexpr Index kBandPixels = Index{1} << 17;
  const std::span pixels = pixels_of(image);
  const Index width = std::ssize(grid.columns), height = std::ssize(grid.rows),
              rows = divide_up(kBandPixels, std::max<Index>(width, 1));
  io::parallel_for(divide_up(height, rows), [&](Index i) {
    Grid band = grid;
    band.rows.assign(grid.rows.begin() + i * rows,
                     grid.rows.begin() + std::min((i + 1) * rows, height));
    const auto values_of = [&](Index channel) {
      band.at.c = channel;
      return sample(picture, band);
    };
    paint_values(values_of, view.levels, view, info,
                 pixels.subspan(i * rows * width, band.rows.size() * width));
  });
}

class Scene {
 public:
  Scene(QPainter& painter, const Document& document, const PaneLayout& layout, PaintCache& cache)
      : painter_(painter),
        document_(document),
        layout_(layout),
        cache_(cache),
        view_(document.view()),
        info_(document.input()->image->info()),
        orientation_(view_, info_),
        before_(document.pictures.before()),
        after_(document.pictures.after()) {}

  void draw(const Pane& pane, Side side, const std::optional<Region>& crop) {
    if (view_.three_planes) draw_plane_name(painter_, pane, orientation_);
    draw_parts(pane.frame, pane.covered(), side,
               [&](Side own, const QRectF& part) { draw_plane(pane, own, part); });
    if (pane.covered().isEmpty()) return;
    painter_.setRenderHint(QPainter::Antialiasing);
    if (crop) draw_crop(painter_, pane, *crop);
    if (view_.three_planes) {
      draw_crosshair(painter_, pane, view_.cursor, orientation_,
                     [this](Plane plane) { return document_.pictures.slab(plane); });
    }
    if (side == Side::split) draw_divider(painter_, pane.frame, pane.covered(), view_);
    if (view_.noise_area && pane.plane == Plane::xy) draw_noise_area(pane);
    if (side != Side::before) draw_preview_outline(pane);
    if (const auto& drawn = document_.pictures.selection()) draw_selection(painter_, pane, *drawn);
    draw_sides(painter_, pane, info_);
    if (!view_.three_planes || pane.plane == layout_.panes.front().plane)
      draw_titles(pane.frame, side);
    if (view_.scale_bar && &pane == &layout_.panes.front())
      draw_scale_bar(painter_, pane.frame, layout_.zoom, info_);
    if (&pane == &layout_.panes.front()) draw_status(pane);
    painter_.setRenderHint(QPainter::Antialiasing, false);
  }

  void draw(const VolumePane& pane, Side side) {
    const VolumeBuilder& volumes = document_.pictures.volumes();
    const bool lacks_result = volumes.after().empty() && side != Side::before;
    if (lacks_result) side = Side::before;
    const QRectF& frame = pane.frame;
    const VolumeTransform transform = transform_for(view_, info_, frame.width(), frame.height());
    draw_parts(frame, {}, side,
               [&](Side own, const QRectF&) { draw_volume(frame, transform, own); });
    painter_.setRenderHint(QPainter::Antialiasing);
    if (volumes.before().empty()) {
      draw_caption(painter_, frame, Qt::AlignCenter,
                   volumes.busy() ? "Making the 3D view…" : "Press V for the 3D view");
    } else {
      draw_box(painter_, frame, transform, info_.sizes);
      draw_axes(painter_, frame, transform, info_);
      if (side == Side::split) draw_divider(painter_, frame, frame, view_);
      if (lacks_result) {
        draw_caption(painter_, frame, Qt::AlignTop | Qt::AlignLeft,
                     before_title(document_) + "; run to compare");
      } else if (view_.volume) {
        draw_titles(frame, side);
      }
      if (view_.scale_bar && view_.volume && &pane == &layout_.volumes.front())
        draw_scale_bar(painter_, frame, layout_.zoom, info_);
    }
    painter_.setRenderHint(QPainter::Antialiasing, false);
  }

 private:
  using SideValues = std::function<std::vector<float>(Side, Index channel)>;

  /// Clears the frame but for what will be `covered`, and calls `draw_side` for each side in it. It
  /// leaves the frame as the clip.
  void draw_parts(const QRectF& frame, const QRectF& covered, Side side,
                  const std::function<void(Side, const QRectF&)>& draw_side) {
    painter_.setClipRect(frame);
    const QRect hidden = covered.toRect().adjusted(2, 2, -2, -2);
    for (const QRect& part : QRegion(frame.toAlignedRect()) - (hidden.isValid() ? hidden : QRect()))
      painter_.fillRect(part, kBackdrop);
    if (side != Side::split) return draw_side(side, frame);
    QRectF left = frame, right = frame;
    left.setRight(divider_of(frame, view_));
    right.setLeft(left.right());
    for (const auto& [own, part] : {std::pair{Side::before, left}, {Side::after, right}}) {
      painter_.setClipRect(part);
      draw_side(own, part);
    }
    painter_.setClipRect(frame);
  }

  void draw_plane(const Pane& pane, Side side, const QRectF& part) {
    const QRectF area = part & pane.covered();
    if (area.isEmpty()) return;
    // Shrunken sides must pick the same voxels wherever the divider is.
    const Region region = pane.region_under(pane.covered(), {view_.cursor});
    const PlaneAxes axes = axes_of(pane.plane);
    const QSizeF pixels = pane.voxel * painter_.device()->devicePixelRatioF();
    Grid grid{pane.plane,
              {.t = view_.cursor.t},
              indices_for(region, axes.across, pixels.width()),
              indices_for(region, axes.down, pixels.height())};
    QRectF voxels(along(region.origin, axes.across), along(region.origin, axes.down),
                  along(region.size, axes.across), along(region.size, axes.down));
    const Slab slab = document_.pictures.slab(pane.plane);
    along(grid.at, axes.through) = slab.first;
    if (slab.count == 1) narrow_to(area, pane, grid, voxels);
    QImage image = image_for(grid);
    if (image.isNull()) return;
    if (slab.count == 1 && side != Side::residual) {
      const bool is_before = side == Side::before;
      paint_picture(is_before ? before_ : after_, grid,
                    is_before ? document_.pictures.view_of_before() : view_, info_, image);
    } else {
      paint(image, side, &ViewState::levels, [&](Side own, Index channel) {
        const Picture& picture = own == Side::before ? before_ : after_;
        grid.at.c = channel;
        if (slab.count == 1) return sample(picture, grid);
        return cache_.slabs.get({picture, grid, slab},
                                [&] { return project(picture, grid, slab); });
      });
    }
    painter_.drawImage(pane.to_points(voxels), as_seen(std::move(image), pane.plane, orientation_));
  }

  void draw_volume(const QRectF& frame, VolumeTransform transform, Side side) {
    const VolumeBuilder& volumes = document_.pictures.volumes();
    const QRect bounds = bounds_of_volume(transform, info_.sizes, frame.size());
    if (bounds.isEmpty() || volumes.before().empty()) return;
    transform.origin = {transform.origin[0] - bounds.left(), transform.origin[1] - bounds.top()};
    const auto values_of = [&](Side own, Index channel) {
      const auto& volume = (own == Side::after ? volumes.after() : volumes.before())[channel];
      const int width = bounds.width(), height = bounds.height();
      return cache_.volumes.get({volume, transform, width, height}, [&] {
        return volume ? project_volume(*volume, transform, width, height)
                      : std::vector<float>(Index{width} * height, NAN);
      });
    };
    QImage image(bounds.size(), QImage::Format_ARGB32_Premultiplied);
    paint(image, side, &ViewState::volume_levels, values_of);
    const std::span pixels = pixels_of(image);
    std::ranges::transform(
        values_of(side, shown_channels(view_, info_).origin.c), pixels, pixels.begin(),
        [](float value, Colour colour) { return std::isnan(value) ? 0 : colour; });
    painter_.drawImage(frame.topLeft() + bounds.topLeft(), image);
  }

  void paint(QImage& image, Side side, std::vector<Levels> ViewState::* levels,
             const SideValues& values_of) {
    if (side != Side::residual) {
      const ViewState view = side == Side::before ? document_.pictures.view_of_before() : view_;
      return paint_values(std::bind_front(values_of, side), view.*levels, view, info_,
                          pixels_of(image));
    }
    std::vector<float> values = values_of(Side::before, view_.cursor.c);
    std::ranges::transform(values, values_of(Side::after, view_.cursor.c), values.begin(),
                           std::minus());
    if (!limit_) limit_ = residual_limit(values);
    paint_signed(values, *limit_ > 0 ? *limit_ : 1, pixels_of(image));
  }

  /// A residual is scaled to the noise. Two results differ by far less, so they are scaled to fit.
  double residual_limit(const std::vector<float>& values) const {
    if (document_.runs.shown().before == kOwnInput) {
      const Run* run = document_.runs.shown_run();
      const std::size_t c = view_.cursor.c;
      const double sigma = run != nullptr && c < run->report.noise_sigma.size()
                               ? run->report.noise_sigma[c]
                               : document_.settings.noise().plan.survey[c].sigma;
      if (sigma > 0) return 3 * sigma;
    }
    double limit = 0;
    for (const float value : values) {
      if (std::isfinite(value)) limit = std::max<double>(limit, std::abs(value));
    }
    return limit;
  }

  /// The patches of other slices and frames are drawn faintly.
  void draw_noise_area(const Pane& pane) {
    painter_.setBrush(Qt::NoBrush);
    const MeasuredNoise& noise = document_.settings.noise();
    for (const Region& patch : noise.survey[view_.cursor.c].basis.area) {
      const auto [origin, size] = patch;
      const bool is_here = origin.z == view_.cursor.z && origin.t == view_.cursor.t;
      painter_.setPen(QColor(0x5e, 0xe0, 0x8a, is_here ? 255 : 50));
      painter_.drawRect(pane.to_points(QRectF(origin.x, origin.y, size.x, size.y)));
    }
  }

  /// Outlines what is previewed, where that is less than the pane shows.
  void draw_preview_outline(const Pane& pane) {
    if (document_.runs.shown_run() != nullptr || !document_.pictures.preview_enabled()) return;
    if (!document_.pictures.previews_a_part()) return;
    painter_.setBrush(Qt::NoBrush);
    for (const Region& part : document_.pictures.preview_regions()) {
      if (plane_of(part) != pane.plane) continue;
      for (const QPen& pen : {QPen(Qt::black, 1), QPen(Qt::white, 1, Qt::DashLine)}) {
        painter_.setPen(pen);
        painter_.drawRect(outline_of(part, pane));
      }
    }
  }

  /// Each keeps to its half, clear of the other and of the letter between them.
  void draw_titles(const QRectF& frame, Side side) {
    const double line = painter_.fontMetrics().height();
    const bool has_letter = !view_.volume && orientation_.is_anatomical();
    const QRectF left =
        frame.adjusted(0, 0, side == Side::split || has_letter ? 8 - frame.width() / 2 : 0, 0);
    const QRectF right = frame.adjusted(frame.width() / 2 + (has_letter ? 1.5 * line : 0), 0, 0, 0);
    // A title that is too long for its half goes on the next line.
    const auto draw_title = [&](const QRectF& half, Qt::Alignment end, const QString& text,
                                int row) {
      if (painter_.fontMetrics().horizontalAdvance(text) + 22 > half.width()) ++row;
      const QRectF area = row == 0 ? half : frame.adjusted(0, row * (line + 8), 0, 0);
      draw_caption(painter_, area, Qt::AlignTop | end, text);
      return row;
    };
    if (side == Side::residual) {
      QString title = view_.mode == CompareMode::all_three
                          ? "Difference"
                          : before_title(document_) + "  −  " + after_title(document_);
      if (info_.sizes.c > 1) title += QString(", channel %1").arg(view_.cursor.c + 1);
      const QString limit = figure(limit_.value_or(0), 2);
      const int row = draw_title(left, Qt::AlignLeft, title, 0);
      draw_title(frame, Qt::AlignLeft,
                 limit_ > 0 ? QString("blue −%1, red +%1").arg(limit) : "none in view", row + 1);
    } else if (side == Side::split) {
      draw_caption(painter_, left, Qt::AlignTop | Qt::AlignLeft, before_title(document_));
      draw_title(right, Qt::AlignRight, after_title(document_), 0);
    } else {
      draw_title(left, Qt::AlignLeft,
                 (side == Side::before ? before_title : after_title)(document_), 0);
    }
  }

  /// What a reader of the picture must know, since it changes what the picture means.
  void draw_status(const Pane& pane) {
    QStringList lines;
    if (is_ct(info_, document_.input()->histograms[view_.cursor.c])) {
      const Levels& levels = view_.levels[view_.cursor.c];
      lines << QString("W %1  L %2")
                   .arg(std::lround(levels.window()))
                   .arg(std::lround(levels.level()));
    }
    if (const Slab slab = document_.pictures.slab(pane.plane); slab.count > 1) {
      lines << QString("%1 of %2 slices")
                   .arg(slab.projection == Projection::mean ? "Mean" : "Maximum")
                   .arg(slab.count);
    }
    if (document_.pictures.reading()) lines << "Reading…";
    QRectF area = pane.frame;
    for (const QString& text : lines) {
      draw_caption(painter_, area, Qt::AlignBottom | Qt::AlignRight, text);
      area.adjust(0, 0, 0, -painter_.fontMetrics().height() - 8);
    }
  }

  QPainter& painter_;
  const Document& document_;
  const PaneLayout& layout_;
  PaintCache& cache_;
  const ViewState& view_;
  const ImageInfo& info_;
  Orientation orientation_;
  Picture before_, after_;
  /// Of the residual's colours, shared by its planes.
  std::optional<double> limit_;
};

}  // namespace

void draw_scene(QPainter& painter, const Document& document, const PaneLayout& layout,
                const SceneOptions& options, PaintCache& cache) {
  Scene scene(painter, document, layout, cache);
  for (const Pane& pane : layout.panes)
    scene.draw(pane, options.peeking ? Side::before : pane.side, options.crop);
  for (const VolumePane& pane : layout.volumes)
    scene.draw(pane, options.peeking ? Side::before : pane.side);
  if (options.peeking) return;
  cache.slabs.drop_unused();
  cache.volumes.drop_unused();
}

QImage image_of(const Picture& picture, const Grid& grid, const ViewState& view,
                const ImageInfo& info) {
  QImage image = image_for(grid);
  paint_picture(picture, grid, view, info, image);
  return as_seen(std::move(image), grid.plane, {view, info});
}

}  // namespace quell::ui
