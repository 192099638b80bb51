#include "core/noise/grid.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/image/regions.h"
#include "core/image/sample_cast.h"

namespace quell {
namespace {

/// Up to this size a file's plane is read at once, since most formats decode all of it anyway.
constexpr Index kLargestPlaneRead = Index{1} << 24;
constexpr Index kPlanesSampled = 16;
constexpr std::array kLengths{&Shape::x, &Shape::y, &Shape::z};
constexpr std::array kPlaces{&Position::x, &Position::y, &Position::z};

Index places_along(Index length, Index stride) {
  return (length - std::min<Index>(length, kPatchSide)) / stride + 1;
}

}  // namespace

Index& along(Shape& size, int axis) { return size.*kLengths[axis]; }
Index along(const Shape& size, int axis) { return size.*kLengths[axis]; }
Index& along(Position& at, int axis) { return at.*kPlaces[axis]; }

int Orientation::width(const Shape& size) const {
  return static_cast<int>(std::min<Index>(along(size, across), kPatchSide));
}

int Orientation::height(const Shape& size) const {
  return static_cast<int>(std::min<Index>(along(size, down), kPatchSide));
}

std::vector<Orientation> orientations_for(const Shape& size) {
  const bool is_small = size.count() <= kSmallImage;
  std::vector<Orientation> all{{0, 1, 2}, {0, 2, 1}, {1, 2, 0}};
  const auto merit = [&](const Orientation& plane) {
    return std::pair(plane.width(size) * plane.height(size),
                     is_small ? -along(size, plane.normal) : 0);
  };
  const auto best = merit(std::ranges::max(all, {}, merit));
  std::erase_if(all, [&](const Orientation& plane) { return merit(plane) != best; });
  if (!is_small) all.resize(1);
  return all;
}

PatchGrid::PatchGrid(const Region& plane, const Orientation& orientation, Index count, Index stride,
                     Index number)
    : plane_(plane),
      orientation_(orientation),
      stride_(stride),
      shift_((number * 7 + 8) % 16),
      places_{places_along(along(plane.size, orientation.across), stride),
              places_along(along(plane.size, orientation.down), stride)} {
  for (const int side : {0, 1}) {
    const double even = std::sqrt(static_cast<double>(count) * static_cast<double>(places_[side]) /
                                  static_cast<double>(places_[1 - side]));
    taken_[side] = std::clamp<Index>(std::llround(even), 1, std::min(places_[side], count));
  }
}

Index PatchGrid::most_patches(const Shape& size, const Orientation& orientation, Index stride) {
  return places_along(along(size, orientation.across), stride) *
         places_along(along(size, orientation.down), stride);
}

void PatchGrid::for_each_part(
    const std::function<void(const Region&, const std::vector<Region>&)>& visit) const {
  const auto place = [&](Index k, int side) {
    const Index all = places_[side], taken = taken_[side];
    return stride_ * (taken == all ? k : (16 * k + shift_) * all / (16 * taken));
  };
  const bool at_once = plane_.size.count() <= kLargestPlaneRead;
  std::vector<Region> patches;
  for (Index row = 0; row < taken_[1]; ++row) {
    Region band = plane_;
    along(band.origin, orientation_.down) += place(row, 1);
    along(band.size, orientation_.down) = orientation_.height(plane_.size);
    for (Index column = 0; column < taken_[0]; ++column) {
      Region& patch = patches.emplace_back(band);
      along(patch.origin, orientation_.across) += place(column, 0);
      along(patch.size, orientation_.across) = orientation_.width(plane_.size);
    }
    if (!at_once) visit(band, std::exchange(patches, {}));
  }
  if (at_once) visit(plane_, patches);
}

Square gather(const MemoryRegion& window, const Region& patch, const Orientation& orientation) {
  std::array<double, std::size_t{kPatchSide} * kPatchSide> dense;
  window.read(patch, dense.data());
  if (patch.size.count() == std::ssize(dense)) return std::bit_cast<Square>(dense);
  const int width = orientation.width(patch.size), height = orientation.height(patch.size);
  Square values{};
  for (Index y = 0; y < height; ++y) std::copy_n(&dense[y * width], width, values[y].begin());
  return values;
}

std::vector<double> sample_values(const Source& source, Index channel, Index budget) {
  const Region region = channel_of(whole(source.info().sizes), channel);
  const Shape& size = region.size;
  std::vector<double> values;
  if (size.count() <= kSmallImage) {
    values = read_values<double>(source, region);
  } else {
    const Orientation orientation = orientations_for(size).front();
    const Index depth = along(size, orientation.normal), planes = size.t * depth;
    const Index area = Index{orientation.width(size)} * orientation.height(size);
    const Index wanted = std::min(budget, size.count()) / area;
    const Index taken = std::min(
        planes,
        std::max(kPlanesSampled, wanted / PatchGrid::most_patches(size, orientation, kPatchSide)));
    for (Index i = 0; i < taken; ++i) {
      const Index number = (2 * i + 1) * planes / (2 * taken);
      Region plane = region;
      plane.size.t = along(plane.size, orientation.normal) = 1;
      plane.origin.t = number / depth;
      along(plane.origin, orientation.normal) = number % depth;
      PatchGrid(plane, orientation, std::max<Index>(wanted / taken, 1), kPatchSide, i)
          .for_each_part([&](const Region& part, const std::vector<Region>& patches) {
            const MemoryRegion window(source, part);
            for (const Region& patch : patches) {
              values.resize(values.size() + area);
              window.read(patch, &values[values.size() - area]);
            }
          });
    }
  }
  std::erase_if(values, [](double value) { return !is_usable(value); });
  return values;
}

}  // namespace quell
