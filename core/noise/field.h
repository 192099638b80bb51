#pragma once

#include <span>
#include <vector>

#include "core/noise/model.h"
#include "core/noise/readings.h"

// Smooth factors on the noise's variance. Each fit takes the readings over what is expected of
// them otherwise, and gives the factor for each.
namespace quell {

/// Over x, y and z.
class FieldFit {
 public:
  FieldFit(const Readings& readings, const Shape& sizes);

  std::vector<double> fit(std::span<const double> expected);
  /// Of the last fit, on σ.
  Lattice lattice() const;

 private:
  std::vector<double> blurred(std::vector<double> values, double width) const;

  const Readings& readings_;
  std::array<int, 3> size_{};
  /// The nearest to each reading.
  std::vector<int> nodes_;
  std::vector<double> factors_;
};

/// For each frame, or each slice of an image of one frame.
class FrameFit {
 public:
  FrameFit(const Readings& readings, const Shape& sizes);

  /// A first guess that needs no weights.
  std::vector<double> by_medians();
  std::vector<double> fit(std::span<const double> expected);
  /// Whether the last fit's factors differ by enough to matter, and by more than chance.
  bool is_telling(double coefficients) const;
  /// Of the last fit, on σ.
  Knots knots() const;

 private:
  std::vector<double> for_each_reading() const;

  const Readings& readings_;
  std::vector<double> frames_, factors_, weights_;
  /// Where each reading's frame is in those.
  std::vector<Index> numbers_;
};

}  // namespace quell
