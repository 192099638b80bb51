#pragma once

#include "io/base/writer.h"

namespace quell::io {

/// What a format has a place for.
enum Holds : unsigned {
  kHoldsSpacing = 1,
  kHoldsPlacement = 2,
  kHoldsFrameInterval = 4,
  /// A recorded scale, which other programs may overlook.
  kHoldsScaling = 8,
  /// Every program that reads the format applies the scale.
  kAppliesScaling = 16,
};

struct Writable {
  WritableFormat format;
  /// The kHeaderKind that it keeps in full.
  std::string_view header_kind;
  unsigned holds;
  /// Narrowest first; empty for all.
  std::vector<DType> types;
  void (*plan)(WritePlan&);
  std::unique_ptr<Writer> (*create)(const Writing&);
};

/// `format` is one of writable_formats().
const Writable& writable_for(const WritableFormat& format);

}  // namespace quell::io
