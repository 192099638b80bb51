#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/noise/factors.h"

// One channel's noise: σ at a voxel is what its brightness gives, or else `sigma`, times a factor
// for its place and one for its frame.
namespace quell {

/// variance = gain · (value − offset) + read_noise²
struct PhotonLaw {
  /// 0 where the noise is not of photons.
  double gain = 0;
  double offset = 0, read_noise = 0;

  double variance_at(double value) const {
    return gain * (value - offset) + read_noise * read_noise;
  }
  bool operator==(const PhotonLaw&) const = default;
};

/// Straight lines through points whose `at` rises, and level beyond the ends.
struct Knots {
  std::vector<double> at, values;

  bool empty() const { return at.empty(); }
  double operator()(double x) const;
  bool operator==(const Knots&) const = default;
};

/// Values at equal steps from an image's first voxel to its last, with x fastest.
struct Lattice {
  /// Along x, y and z.
  std::array<int, 3> size{1, 1, 1};
  std::vector<double> values;

  bool empty() const { return values.empty(); }
  bool operator==(const Lattice&) const = default;
};

/// Values that stand for no data, though the file does not say so.
struct Background {
  double lowest = 0, highest = 0;
  /// Data takes such values too, so they are background only where several lie in a row.
  bool only_in_runs = false;

  bool operator==(const Background&) const = default;
};

struct ChannelNoise {
  /// The root of the mean variance over the data, and the span that holds nine tenths of σ.
  double sigma = 0, least_sigma = 0, most_sigma = 0;
  /// At lags 1, 2, … along x, y and z. Empty where the noise is white.
  std::array<std::vector<double>, 3> autocorrelation;
  /// The same from frame to frame.
  std::vector<double> frame_autocorrelation;
  PhotonLaw photons;
  /// σ against the brightness, where that is no photon law.
  Knots by_brightness;
  /// What is added to a result, against its brightness, since the noise is not distributed as the
  /// stabiliser's inverse assumes.
  Knots inverse_correction;
  Lattice by_place;
  /// Along t, or along z in an image of one frame.
  Knots by_frame;
  std::vector<Background> backgrounds;
  /// The median brightness of the data.
  double centre = 0;
  /// The mean of the noise's share in the slopes: 1 for a flat picture, and near 0 for a rough one.
  double flatness = 1;
  bool has_hot_pixels = false;
  /// The darkest parts are as the magnitude of complex noise leaves them.
  bool is_magnitude = false;
  /// Tells the sample that it was measured on from any other.
  std::string fingerprint;

  bool follows_brightness() const { return photons.gain > 0 || !by_brightness.empty(); }
  bool follows_place() const { return !by_place.empty() || !by_frame.empty(); }
  /// Between neighbours along x, y or z.
  double correlation(int axis) const;
  /// Between neighbours in a slice.
  double correlation() const { return (correlation(0) + correlation(1)) / 2; }
  /// How much smoothing it takes beside white noise of the same sigma on a usual picture.
  /// `slice_weight` is that of the Z axis in the smoothing, from 0 to 1.
  double strength_factor(double slice_weight) const;
  /// Before the factors for place and frame.
  double sigma_at(double brightness) const;
  /// Those factors, in an image of `sizes`. They point into this.
  Factors factors(const Shape& sizes) const;

  /// Leaves one σ for every voxel.
  void make_even();
  /// Keeps how it varies.
  void scale_to(double new_sigma);

  bool operator==(const ChannelNoise&) const = default;
};

/// Rounds a figure of the model, so that the order in which sums were taken does not show.
double to_18_bits(double value);

/// "σ = 7.2, from 4.1 to 11: photon noise with a gain of 2.03; white"
std::string describe(const ChannelNoise& noise);

/// The power at `count` frequencies from zero to the highest along an axis. White noise has 1.
std::vector<double> spectrum_of(const std::vector<double>& autocorrelation, int count);

}  // namespace quell
