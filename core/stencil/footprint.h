#pragma once

#include <cstdint>

#include "core/stencil/scheme.h"

// What each stage reads and writes, found by running its maths at compile time on a value that
// only remembers where it came from. So a stage's reach cannot be declared wrongly.
namespace quell::stencil {

constexpr int kMostFields = 28;
constexpr int kMostStages = 5, kMostDerived = 3;

/// All that a stage reads of one field in one plane.
struct Tap {
  int field = 0;
  int dz = 0;
  /// One bit for each (dx, dy).
  unsigned places = 0;

  static constexpr unsigned place(int dx, int dy) { return 1U << ((dy + 1) * 3 + dx + 1); }
  constexpr bool reads(int dx, int dy) const { return (places & place(dx, dy)) != 0; }
  constexpr bool reads_row(int dy) const { return reads(-1, dy) || reads(0, dy) || reads(1, dy); }
};

struct StageFootprint {
  struct Read {
    int field = 0;
    Offset offset;
  };
  struct Write {
    int field = 0;
    /// One bit for each of `reads` that the value depends on.
    std::uint64_t sources = 0;
  };

  Read reads[64];
  Tap taps[32];
  Write writes[kMostFields];
  int read_count = 0, tap_count = 0, write_count = 0;
  /// How many planes ahead it reads.
  int lookahead = 0;
  bool reads_parity = false;
};

struct Footprint {
  FieldCounts counts;
  int stage_count = 0;
  /// Where a pass ends with the measurement, it follows the stages and what it derives; else -1.
  int measurement = -1;
  StageFootprint stages[kMostStages + kMostDerived + 1];
};

struct Traced {
  std::uint64_t sources = 0;

  constexpr Traced() = default;
  constexpr Traced(float /*number*/) {}
  constexpr Traced(Traced a, Traced b) : sources(a.sources | b.sources) {}

  constexpr Traced operator-() const { return *this; }
  friend constexpr Traced operator+(Traced a, Traced b) { return {a, b}; }
  friend constexpr Traced operator-(Traced a, Traced b) { return {a, b}; }
  friend constexpr Traced operator*(Traced a, Traced b) { return {a, b}; }
  friend constexpr Traced operator<(Traced a, Traced b) { return {a, b}; }
  friend constexpr Traced operator>(Traced a, Traced b) { return {a, b}; }
  friend constexpr Traced fma(Traced a, Traced b, Traced c) { return a * b + c; }
  friend constexpr Traced select(Traced a, Traced b, Traced c) { return a * b + c; }
  friend constexpr Traced min(Traced a, Traced b) { return {a, b}; }
  friend constexpr Traced max(Traced a, Traced b) { return {a, b}; }
  friend constexpr Traced abs(Traced a) { return a; }
  friend constexpr Traced sqrt(Traced a) { return a; }
  friend constexpr Traced log1p(Traced a) { return a; }
  friend constexpr Traced rsqrt(Traced a) { return a; }
  friend constexpr Traced exact_rcp(Traced a) { return a; }
  friend constexpr Traced rcp(Traced a) { return a; }
};

/// Not constexpr, so that reaching it stops the build.
void stage_must_read_within_one_voxel_and_before_it_sets();

template <int Axes>
struct Tracer {
  using V = Traced;
  static constexpr int kAxes = Axes;
  static constexpr bool kHoldsDerived = true;

  StageFootprint& stage;
  Offset shift;

  constexpr Tracer moved(const Offset& offset) const { return {stage, shift + offset}; }

  constexpr V operator()(int field, const Offset& along_axes = {}) const {
    const Offset offset = on_grid<Axes>(shift + along_axes);
    const auto [dx, dy, dz] = offset.along;
    bool allowed = dx * dx <= 1 && dy * dy <= 1 && dz * dz <= 1;
    for (int i = 0; i < stage.write_count; ++i) allowed &= stage.writes[i].field != field;
    if (!allowed) stage_must_read_within_one_voxel_and_before_it_sets();

    int tap = 0;
    while (tap < stage.tap_count && (stage.taps[tap].field != field || stage.taps[tap].dz != dz))
      ++tap;
    if (tap == stage.tap_count) stage.taps[stage.tap_count++] = {field, dz};
    if (!stage.taps[tap].reads(dx, dy)) stage.reads[stage.read_count++] = {field, offset};
    stage.taps[tap].places |= Tap::place(dx, dy);
    if (dz > 0) stage.lookahead = 1;

    V value;
    for (int i = 0; i < stage.read_count; ++i) {
      const int* at = stage.reads[i].offset.along;
      if (stage.reads[i].field == field && at[0] == dx && at[1] == dy && at[2] == dz) {
        value.sources = std::uint64_t{1} << i;
      }
    }
    return value;
  }

  constexpr void set(int field, V value) const {
    stage.writes[stage.write_count++] = {field, value.sources};
  }
  constexpr V weight_ahead(int /*axis*/) const { return {}; }
  constexpr V weight_behind(int /*axis*/) const { return {}; }
  constexpr V parity() const {
    stage.reads_parity = true;
    return {};
  }
  constexpr V centre(int /*channel*/) const { return {}; }
};

template <Marches Scheme, bool Measures>
constexpr Footprint trace() {
  constexpr int kCount = kStageCount<Scheme> + (Measures ? kDerivedCount<Scheme> : 0);
  Footprint footprint{Scheme::kCounts, kStageCount<Scheme>, Measures ? kCount : -1};
  const typename Scheme::Coefficients coefficients{};
  for_constants<kCount>([&]<int Stage>(Constant<Stage>) {
    apply_stage<Scheme, Stage>(Tracer<Scheme::kAxes>{footprint.stages[Stage]}, coefficients);
  });
  if constexpr (Measures) {
    Tally<Traced> tally;
    Scheme::measure(Tracer<Scheme::kAxes>{footprint.stages[kCount]}, coefficients, tally);
  }
  return footprint;
}

template <Marches Scheme, bool Measures = false>
inline constexpr Footprint kFootprint = trace<Scheme, Measures>();

}  // namespace quell::stencil
