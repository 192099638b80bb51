#pragma once

#include <array>
#include <tuple>
#include <utility>

#include "core/stencil/scalar.h"

// A scheme is one variant of a method's maths, written once for every device. See
// docs/architecture.md for what a scheme declares and what its `at` offers.
namespace quell::stencil {

/// For a loop over axes that nvcc would leave rolled, which takes its values out of registers.
#ifdef __CUDA_ARCH__
#define QUELL_UNROLL _Pragma("unroll")
#else
#define QUELL_UNROLL
#endif

/// How the weight of a link between two neighbours changes at the image's border.
enum class Border {
  /// A link that leaves the image weighs nothing.
  closed,
  /// Likewise, and the opposite link weighs double, which is what mirroring the image does.
  mirrored,
};

/// Fields are numbered in this order, and temporaries follow.
struct FieldCounts {
  /// The inputs first, then what `Start` derives from them.
  int constants = 1;
  int state = 0;
  /// 1 where a stage records u before its update. That field is only stored ahead of a measurement.
  int previous = 0;

  constexpr int stored() const { return constants + state + previous; }
};

/// How many voxels away a scheme that cannot march reads, in `Start` and in any one stage.
struct Reach {
  int start = 1, stage = 1;
};

/// A displacement along a scheme's axes, fastest first.
struct Offset {
  int along[3]{};

  QUELL_SHARED constexpr Offset operator+(const Offset& other) const {
    return {{along[0] + other.along[0], along[1] + other.along[1], along[2] + other.along[2]}};
  }
};

QUELL_SHARED constexpr Offset towards(int axis, int distance) {
  return {{axis == 0 ? distance : 0, axis == 1 ? distance : 0, axis == 2 ? distance : 0}};
}
QUELL_SHARED constexpr Offset ahead(int axis) { return towards(axis, 1); }
QUELL_SHARED constexpr Offset behind(int axis) { return towards(axis, -1); }

/// Executors always see x, y and z, and march along z. A 2D scheme's second axis is their z.
template <int Axes>
QUELL_SHARED constexpr int grid_axis(int axis) {
  return axis == Axes - 1 ? 2 : axis;
}

template <int Axes>
QUELL_SHARED constexpr Offset on_grid(const Offset& offset) {
  return Axes == 3 ? offset : Offset{{offset.along[0], 0, offset.along[1]}};
}

/// The weight of the link from index `i` to `i + direction` on an axis of `length`.
QUELL_SHARED constexpr float link_weight(Border border, float weight, int i, int direction,
                                         int length) {
  const int lower = direction > 0 ? i : i - 1;
  if (static_cast<unsigned>(lower) >= static_cast<unsigned>(length - 1)) return 0;
  const bool at_end = i == (direction > 0 ? 0 : length - 1);
  return border == Border::mirrored && at_end ? 2 * weight : weight;
}

/// One value for each axis.
template <class At>
using Vector = std::array<typename At::V, At::kAxes>;

/// The sums behind one checkpoint, over one frame.
template <class V>
struct Tally {
  V square{};   // Σ u²
  V centred{};  // Σ u·centre, which restores ‖u‖ in the image's units
  V change{};   // Σ (u − previous u)²
  V moved{};    // Σ (u − f)²
  V spread{};   // Σ f²
  V energy{};
  V gap{};
  V extra{};  // for a scheme's own finish()
  V peak{};   // likewise, but a maximum

  QUELL_SHARED constexpr void add_sample(V u, V f, V step, V centre) {
    square = fma(u, u, square);
    centred = fma(u, centre, centred);
    change = fma(step, step, change);
    moved = fma(u - f, u - f, moved);
    spread = fma(f, f, spread);
  }

  /// Folds in another tally, whose members `sum` and `largest` reduce to a V.
  template <class Other, class Sum, class Largest>
  QUELL_SHARED void absorb(const Other& other, Sum sum, Largest largest) {
    square = square + sum(other.square);
    centred = centred + sum(other.centred);
    change = change + sum(other.change);
    moved = moved + sum(other.moved);
    spread = spread + sum(other.spread);
    energy = energy + sum(other.energy);
    gap = gap + sum(other.gap);
    extra = extra + sum(other.extra);
    peak = max(peak, largest(other.peak));
  }

  QUELL_SHARED void absorb(const Tally& other) {
    const auto same = [](V value) { return value; };
    absorb(other, same, same);
  }
};

/// What picks a scheme among a method's. `option` is the method's own, such as its norm.
struct Variant {
  int axes = 2;
  int channels = 1;
  int option = 0;
};

/// A scheme with fixed field counts and stages that reach one voxel runs in the wavefront.
template <class Scheme>
concept Marches = requires { Scheme::kCounts; };

template <class Scheme>
constexpr int kStageCount = std::tuple_size_v<typename Scheme::Stages>;

template <class Scheme, int Number>
using StageOf = std::tuple_element_t<Number, typename Scheme::Stages>;

/// Values that a measurement needs at several voxels. A march forms those that the scheme lists as
/// `Derived` once, in temporaries from `kFirst` on. A sweep works them out wherever they are
/// needed.
template <class Derived, class At, class Coefficients>
QUELL_SHARED constexpr auto derived(const At& at, const Coefficients& k, int component = 0,
                                    const Offset& offset = {}) {
  if constexpr (requires { At::kHoldsDerived; }) {
    return at(Derived::kFirst + component, offset);
  } else {
    return Derived::values(at.moved(offset), k)[component];
  }
}

template <class Scheme>
constexpr int kDerivedCount = 0;
template <class Scheme>
  requires requires { typename Scheme::Derived; }
inline constexpr int kDerivedCount<Scheme> = std::tuple_size_v<typename Scheme::Derived>;

/// Numbers beyond an iteration's stages form the derived values.
template <class Scheme, int Number, class At>
QUELL_SHARED constexpr void apply_stage(const At& at, const typename Scheme::Coefficients& k) {
  if constexpr (Number < kStageCount<Scheme>) {
    StageOf<Scheme, Number>::apply(at, k);
  } else {
    using Derived = std::tuple_element_t<Number - kStageCount<Scheme>, typename Scheme::Derived>;
    const auto values = Derived::values(at, k);
    for (int i = 0; i < std::ssize(values); ++i) at.set(Derived::kFirst + i, values[i]);
  }
}

template <int N>
using Constant = std::integral_constant<int, N>;

template <class Action, int... Each>
QUELL_SHARED constexpr void for_constants(Action& action, std::integer_sequence<int, Each...>) {
  (action(Constant<Each>{}), ...);
}

/// Calls `action` with Constant<0> to Constant<Count − 1>.
template <int Count, class Action>
QUELL_SHARED constexpr void for_constants(Action&& action) {
  for_constants(action, std::make_integer_sequence<int, Count>{});
}

/// Calls `use` with `Scheme<axes, option>{}`.
template <template <int, int> class Scheme, int Options = 1, class Use>
void choose(const Variant& variant, Use&& use) {
  for_constants<Options>([&]<int Option>(Constant<Option>) {
    if (variant.option != Option) return;
    if (variant.axes == 3) {
      use(Scheme<3, Option>{});
    } else {
      use(Scheme<2, Option>{});
    }
  });
}

}  // namespace quell::stencil
