#pragma once

#include <algorithm>
#include <cmath>

#include "core/noise/settings.h"
#include "core/noise/stabiliser.h"
#include "core/noise/survey.h"

namespace quell {

/// What is done to one channel before and after the solve.
struct ChannelTreatment {
  /// In the image's units, as the job takes it to be.
  ChannelNoise noise;
  Stabiliser stabiliser;
  /// The file's fill values, and what was found.
  std::vector<Background> backgrounds;
  /// False for a channel that is not smoothed: its stabiliser then only helps to find specks.
  bool is_solved = true;
  bool nonneg = false;
  /// Of the stabilised values. Empty to leave the specks.
  std::optional<double> despeckle_sigma;
};

/// Images on the input's grid that a user gives, with one channel and frame or the input's.
struct NoiseImages {
  /// 0 where there is no data.
  const Source* mask = nullptr;
  /// σ at each voxel, likewise, and its survey.
  const Source* map = nullptr;
  Survey map_survey;
};

/// The brightness's share in the noise is evened out by a stabiliser. What varies by place is
/// handed to a filter as a map, and divided out of the image for any other method.
struct NoisePlan {
  /// With everything decided, and every figure that the model needs.
  NoiseSettings settings;
  /// Of the values that the solver will see.
  Survey survey;
  /// For each channel but alpha.
  std::vector<ChannelTreatment> channels;
  NoiseImages images;
  bool for_filter = false, dims_sparse_counts = false;
  std::vector<std::string> messages;

  /// Whether the solver can take the input's own samples, and its result needs no more work.
  bool changes_nothing() const;
  /// Whether any of these channels has photons given back, which is done plane by plane.
  bool keeps_photons(Index first, Index count) const;
  /// How much of them goes to a voxel of that value, beside the others.
  double photon_claim(Index channel, double value) const {
    return std::min(channels[channel].stabiliser.transform().photon_variance(value),
                    most_photon_claim());
  }
  /// A regulariser loses photons at edges, and a filter in the dark.
  double most_photon_claim() const { return for_filter ? 0.1 : INFINITY; }
  /// Whether some of a channel's voxels may hold no data.
  bool has_gaps(Index channel) const;
  bool varies_by_place(Index channel) const;
  bool gives_map() const;
};

/// Settles what `given`, which has been decided(), leaves open in the first `colours` channels.
/// `survey` is the input's. Throws UsageError for a list of the wrong length, or a wrong map.
NoisePlan plan_noise(const ImageInfo& input, const NoiseSettings& given, Survey survey,
                     Index colours, NoiseImages images, bool for_filter);

}  // namespace quell
