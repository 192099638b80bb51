#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "core/base/portable.h"

namespace quell {

/// How a sample is stored. In memory, samples are always in the machine's byte order.
enum class DType {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float16,
  float32,
  float64
};

/// value = stored * slope + intercept
struct Scaling {
  double slope = 1, intercept = 0;

  bool operator==(const Scaling&) const = default;
};

/// An IEEE binary16 value, kept as its bits.
struct Half {
  std::uint16_t bits;
};

double to_double(Half value);
Half to_half(double value);

Index size_of(DType type);
bool is_float(DType type);
std::string_view name_of(DType type);
/// Throws UsageError for a name that is none of NumPy's.
DType parse_dtype(std::string_view name);

/// Calls `action` with a zero of the C++ type that stores `type`.
template <class Action>
constexpr decltype(auto) with_type(DType type, Action&& action) {
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type alone
  switch (type) {
    case DType::uint8:
      return action(std::uint8_t{});
    case DType::int8:
      return action(std::int8_t{});
    case DType::uint16:
      return action(std::uint16_t{});
    case DType::int16:
      return action(std::int16_t{});
    case DType::uint32:
      return action(std::uint32_t{});
    case DType::int32:
      return action(std::int32_t{});
    case DType::uint64:
      return action(std::uint64_t{});
    case DType::int64:
      return action(std::int64_t{});
    case DType::float16:
      return action(Half{});
    case DType::float32:
      return action(float{});
    default:
      return action(double{});
  }
  // NOLINTEND(bugprone-branch-clone)
}

}  // namespace quell
