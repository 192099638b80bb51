// Compiled once for each instruction set, which CMake names in QUELL_ISA and QUELL_ARCH.
#include "core/image/sample_cast.h"
#include "cpu/kernels.h"
#include "cpu/simd.h"
#include "cpu/split_rows.h"

namespace quell::cpu::QUELL_ISA {

#define QUELL_METHOD(name) Kernels name(const stencil::Variant& variant);
#include "core/methods/table.def"
#undef QUELL_METHOD

namespace {

using V = Vec<QUELL_ARCH>;

constexpr Kernels (*kMethods[])(const stencil::Variant&){
#define QUELL_METHOD(name) name,
#include "core/methods/table.def"  // NOLINT(readability-duplicate-include)
#undef QUELL_METHOD
};

template <bool Streams>
QUELL_SHARED void put(V values, float* to) {
  if constexpr (Streams) {
    values.stream(to);
  } else {
    values.store(to);
  }
}

template <bool Streams>
void copy_rows(const RowCopy& copy) {
  const auto [from, to, from_pitch, to_pitch, width, rows, first] = copy;
  for (int row = 0; row < rows; ++row) {
    for (int x = 0; x < width; x += V::kLanes)
      put<Streams>(V::load(from + row * from_pitch + first + x), to + row * to_pitch + x);
  }
}

void split_rows(const RowCopy& copy) {
  const auto [from, to, from_pitch, to_pitch, width, rows, first] = copy;
  for (int row = 0; row < rows; ++row) {
    for (int x = 0; x < width; x += 2 * V::kLanes) {
      const float* values = from + row * from_pitch + first + x;
      const V low = V::load(values), high = V::load(values + V::kLanes);
      float* even = to + row * to_pitch + x / 2;
      V::shuffled<[](int i) { return 2 * i; }>(low, high).store(even);
      V::shuffled<[](int i) { return 2 * i + 1; }>(low, high).store(even + to_pitch / 2);
    }
  }
}

template <bool Streams>
void join_rows(const RowCopy& copy) {
  const auto [from, to, from_pitch, to_pitch, width, rows, first] = copy;
  for (int row = 0; row < rows; ++row) {
    const float *leading = from + row * from_pitch + split_place(first, from_pitch),
                *trailing = from + row * from_pitch + split_place(first + 1, from_pitch);
    for (int x = 0; x < width; x += V::kLanes) {
      put<Streams>(V::shuffled<[](int i) { return i / 2 + i % 2 * V::kLanes; }>(
                       V::load(leading + x / 2), V::load(trailing + x / 2)),
                   to + row * to_pitch + x);
    }
  }
}

Index decode(const std::byte* samples, DType dtype, const Scaling& scaling, float* values,
             Index count) {
  return with_type(dtype, [=, slope = scaling.slope, intercept = scaling.intercept]<class T>(T) {
    const auto* typed = reinterpret_cast<const T*>(samples);
    Index unusable = 0;
    for (Index i = 0; i < count; ++i) {
      const double stored = widen(typed[i]), value = stored * slope + intercept;
      const bool usable = is_solvable(stored, value);
      unusable += usable ? 0 : 1;
      values[i] = static_cast<float>(usable ? value : 0);
    }
    return unusable;
  });
}

Index encode(const float* values, const Scaling& scaling, std::byte* samples, DType dtype,
             Index count) {
  return with_type(dtype, [=, slope = scaling.slope, intercept = scaling.intercept]<class T>(T) {
    auto* __restrict typed = reinterpret_cast<T*>(samples);
    Index total = 0;
    for (Index i = 0; i < count; ++i) {
      bool clipped = false;
      typed[i] = narrow_result<T>(values[i] * slope + intercept, clipped);
      total += clipped ? 1 : 0;
    }
    return total;
  });
}

}  // namespace

constinit const InstructionSet kInstructionSet{
    .name = QUELL_ISA_NAME,
    .methods = kMethods,
    .whole = {copy_rows<false>, copy_rows<false>, copy_rows<true>},
    .split = {split_rows, join_rows<false>, join_rows<true>},
    .decode = decode,
    .encode = encode};

}  // namespace quell::cpu::QUELL_ISA
