#pragma once

#include <list>
#include <memory>
#include <span>
#include <vector>

#include "core/noise/model.h"
#include "core/noise/transform.h"

namespace quell {

/// The mean magnitude of complex noise, in units of its sigma: √(π/2).
constexpr double kRayleighMean = 1.2533141373155003;

/// The variance of a magnitude whose mean is `mean`, both in units of sigma.
double rician_variance(double mean);

/// Takes one channel's values to where the noise is even, and denoised values back without bias.
class Stabiliser {
 public:
  /// Changes nothing.
  Stabiliser() = default;
  /// The generalised Anscombe transform, scaled so that the noise comes out as `sigma` and 0 stays
  /// 0, with its exact unbiased inverse (Mäkitalo and Foi 2013). `gain` and `sigma` are above 0.
  static Stabiliser poisson(const PhotonLaw& law, double sigma);
  /// Stretches each brightness so that its noise, which `by_brightness` gives, becomes `sigma`.
  static Stabiliser tabulated(const Knots& by_brightness, double sigma);
  /// Leaves the magnitudes as they are, and takes their local mean back to the signal.
  static Stabiliser rician(double sigma);
  /// For the model's law by brightness, with its measured correction.
  static Stabiliser of(const ChannelNoise& noise);

  bool changes_nothing() const { return transform_.kind == Transform::Kind::none; }
  bool counts_photons() const { return transform_.kind == Transform::Kind::poisson; }
  /// These leave unusable values as they are.
  void forward(std::span<double> values) const;
  void inverse(std::span<double> denoised) const;
  double forward(double value) const { return transform_.forward(value); }
  /// Its tables last as long as any copy of this.
  const Transform& transform() const { return transform_; }

 private:
  std::vector<double>& add_table(std::vector<double> values = {});

  Transform transform_;
  std::shared_ptr<std::list<std::vector<double>>> tables_;
};

}  // namespace quell
