#include "core/image/memory_region.h"

#include "core/image/regions.h"
#include "core/image/sample_cast.h"

namespace quell {

MemoryRegion::MemoryRegion(const Source& source, const Region& region)
    : MemoryRegion(source.view(region), encoding_of(source.info()), region) {
  if (samples_ == nullptr) samples_ = copy_.emplace(load(source, region)).data();
}

void MemoryRegion::read(const Region& part, double* __restrict values) const {
  const auto [slope, intercept] = encoding_.scaling;
  const Shape planes{.t = part.size.t, .c = part.size.c, .z = part.size.z};
  with_type(encoding_.dtype, [&]<class T>(T) {
    const auto read_rows = [&](const Position& origin, Index width) {
      const T* row = reinterpret_cast<const T*>(samples_) + offset_in(region_, {origin});
      for (Index y = 0; y < part.size.y; ++y, row += region_.size.x, values += width) {
        for (Index x = 0; x < width; ++x) values[x] = widen(row[x]) * slope + intercept;
      }
    };
    // A survey reads thousands of these, and a known width lets the loop unroll.
    constexpr Index kPatchWidth = 8;
    if (planes.count() == 1 && part.size.x == kPatchWidth)
      return read_rows(part.origin, kPatchWidth);
    for (Index plane = 0; plane < planes.count(); ++plane)
      read_rows(part.origin + position_of(plane, planes), part.size.x);
  });
}

std::vector<double> MemoryRegion::values(const Region& part) const {
  std::vector<double> result(part.size.count());
  read(part, result.data());
  return result;
}

}  // namespace quell
