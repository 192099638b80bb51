#include "ui/display/picture.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/image/sample_cast.h"
#include "core/image/values.h"

namespace quell::ui {
namespace {

/// Enough for three planes that are being filled in, over their last pictures.
constexpr std::size_t kMostLayers = 28;

/// The entries of a grid's columns or rows that a layer holds.
struct IndexRange {
  std::size_t first = 0, end = 0;
};

IndexRange within(const std::vector<Index>& indices, const Region& region, int axis) {
  const auto rank = [&](Index index) -> std::size_t {
    return std::ranges::lower_bound(indices, index) - indices.begin();
  };
  const Index first = along(region.origin, axis);
  return {rank(first), rank(first + along(region.size, axis))};
}

bool crosses(const Region& region, const Grid& grid) {
  const PlaneAxes axes = axes_of(grid.plane);
  Position at = grid.at;
  along(at, axes.across) = along(region.origin, axes.across);
  along(at, axes.down) = along(region.origin, axes.down);
  return contains(region, {at});
}

template <class T>
void scale_run(const T* samples, const Scaling scaling, std::span<float> values) {
  if (scaling == Scaling{}) {
    std::transform(samples, samples + values.size(), values.begin(),
                   [](T sample) { return static_cast<float>(widen(sample)); });
    return;
  }
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(widen(samples[i]) * scaling.slope + scaling.intercept);
}

void fill(const Layer& layer, const Grid& grid, IndexRange columns, IndexRange rows,
          float* values) {
  const PlaneAxes axes = axes_of(grid.plane);
  const ImageInfo& info = layer.image->info();
  const std::array<Index, 3> strides{1, info.sizes.x, info.sizes.x * info.sizes.y};
  const auto offset = [&](Index index, int axis) {
    return (index - along(layer.origin, axis)) / along(layer.step, axis) * strides[axis];
  };
  std::vector<Index> across(columns.end);
  for (std::size_t i = columns.first; i < columns.end; ++i) {
    across[i] = offset(grid.columns[i], axes.across);
  }
  // Neighbouring samples are taken with vectors.
  const bool is_run = columns.first < columns.end &&
                      std::adjacent_find(
                          across.begin() + columns.first, across.end(),
                          [](Index a, Index b) { return b != a + 1; }) == across.end();
  const auto [slope, intercept] = info.scaling;
  const Position at = grid.at - layer.origin;
  const Index first = offset_of({at.t / layer.step.t, at.c}, info.sizes) +
                      offset(along(grid.at, axes.through), axes.through);
  with_type(info.dtype, [&]<class T>(T) {
    const T* samples = layer.image->samples<T>().data();
    for (std::size_t row = rows.first; row < rows.end; ++row) {
      const Index start = first + offset(grid.rows[row], axes.down);
      float* line = values + row * grid.columns.size();
      if (is_run) {
        scale_run(samples + start + across[columns.first], info.scaling,
                  {line + columns.first, line + columns.end});
        continue;
      }
      for (std::size_t i = columns.first; i < columns.end; ++i)
        line[i] = widen(samples[start + across[i]]) * slope + intercept;
    }
  });
}

}  // namespace

std::optional<Region> intersection(const Region& a, const Region& b) {
  Region both;
  const auto overlap = [&](Index Position::* first, Index Shape::* length) {
    both.origin.*first = std::max(a.origin.*first, b.origin.*first);
    both.size.*length =
        std::min(a.origin.*first + a.size.*length, b.origin.*first + b.size.*length) -
        both.origin.*first;
    return both.size.*length > 0;
  };
  if (overlap(&Position::t, &Shape::t) && overlap(&Position::c, &Shape::c) &&
      overlap(&Position::z, &Shape::z) && overlap(&Position::y, &Shape::y) &&
      overlap(&Position::x, &Shape::x)) {
    return both;
  }
  return std::nullopt;
}

Region part_around(Region region, const Position& centre, Index side) {
  for (int axis = 0; axis < 3; ++axis) {
    Index &first = along(region.origin, axis), &length = along(region.size, axis);
    const Index kept = std::min(side, length);
    first = std::clamp(along(centre, axis) - kept / 2, first, first + length - kept);
    length = kept;
  }
  return region;
}

Position middle_of(const Region& region) {
  return region.origin + Position{0, 0, region.size.z / 2, region.size.y / 2, region.size.x / 2};
}

Layer layer_of(const std::shared_ptr<const Image>& whole_image) {
  return {whole_image, {}, whole(whole_image->info().sizes)};
}

void lay_over(Picture& picture, const Picture& layers) {
  for (const Layer& layer : layers) {
    std::erase_if(picture, [&](const Layer& old) { return contains(layer.valid, old.valid); });
    picture.push_back(layer);
  }
  while (picture.size() > kMostLayers) picture.erase(picture.begin());
}

Grid grid_over(Plane plane, const Region& region, Index limit) {
  const auto indices = [&](int axis) {
    const Index length = along(region.size, axis);
    std::vector<Index> result;
    for (Index i = 0; i < length; i += divide_up(length, limit)) {
      result.push_back(along(region.origin, axis) + i);
    }
    return result;
  };
  return {plane, region.origin, indices(axes_of(plane).across), indices(axes_of(plane).down)};
}

std::vector<float> sample(const Picture& picture, const Grid& grid) {
  struct Cover {
    const Layer* layer;
    IndexRange columns, rows;
  };
  std::vector<Cover> covers;
  for (const Layer& layer : picture) {
    if (!crosses(layer.valid, grid) || layer.coarse_plane.value_or(grid.plane) != grid.plane)
      continue;
    const IndexRange columns = within(grid.columns, layer.valid, axes_of(grid.plane).across);
    const IndexRange rows = within(grid.rows, layer.valid, axes_of(grid.plane).down);
    const bool hides_the_rest = columns.end - columns.first == grid.columns.size() &&
                                rows.end - rows.first == grid.rows.size();
    if (hides_the_rest) covers.clear();
    covers.push_back({&layer, columns, rows});
  }
  std::vector<float> values(grid.columns.size() * grid.rows.size(), NAN);
  for (const Cover& cover : covers) {
    fill(*cover.layer, grid, cover.columns, cover.rows, values.data());
  }
  return values;
}

std::vector<float> project(const Picture& picture, Grid grid, const Slab& slab) {
  const std::size_t size = grid.columns.size() * grid.rows.size();
  const bool is_mean = slab.projection == Projection::mean;
  std::vector<float> result(size, NAN), counts(is_mean ? size : 0);
  std::vector<double> sums(counts.size());
  for (Index slice = slab.first; slice < slab.first + slab.count; ++slice) {
    along(grid.at, axes_of(grid.plane).through) = slice;
    const std::vector<float> values = sample(picture, grid);
    for (std::size_t i = 0; !is_mean && i < size; ++i)
      result[i] = values[i] > result[i] || std::isnan(result[i]) ? values[i] : result[i];
    for (std::size_t i = 0; is_mean && i < size; ++i) {
      sums[i] += std::isnan(values[i]) ? 0 : values[i];
      counts[i] += std::isnan(values[i]) ? 0 : 1;
    }
  }
  for (std::size_t i = 0; is_mean && i < size; ++i) result[i] = sums[i] / counts[i];
  return result;
}

double value_at(const Picture& picture, const Position& at) {
  for (const Layer& layer : std::views::reverse(picture)) {
    if (!layer.coarse_plane && contains(layer.valid, {at})) {
      return read_values<double>(*layer.image, {at - layer.origin}).front();
    }
  }
  return NAN;
}

}  // namespace quell::ui
