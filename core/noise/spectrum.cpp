#include "core/noise/spectrum.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

#include "core/base/selection.h"
#include "core/base/wide_vectors.h"

namespace quell {
namespace {

constexpr double kFlattest = 0.15;
constexpr Index kFewestRanked = 24;
/// A weaker correlation changes no result, and is mostly texture.
constexpr double kLeastCorrelation = 0.12;

/// The variance of each DCT coefficient of a patch, for a power spectrum of the radial frequency.
template <class Power>
Square patch_spectrum(Power power) {
  constexpr int kSteps = 24;
  const auto frequency = [](int step) { return (step + 0.5) * std::numbers::pi / kSteps; };
  static const auto kLeaks = [&] {
    std::array<std::array<double, kSteps>, kPatchSide> leaks{};
    const Square basis = dct_matrix(kPatchSide);
    for (int i = 0; i < kPatchSide * kSteps; ++i) {
      double real = 0, imaginary = 0;
      for (int x = 0; x < kPatchSide; ++x) {
        real += basis[i / kSteps][x] * std::cos(x * frequency(i % kSteps));
        imaginary += basis[i / kSteps][x] * std::sin(x * frequency(i % kSteps));
      }
      leaks[i / kSteps][i % kSteps] = (real * real + imaginary * imaginary) / kSteps;
    }
    return leaks;
  }();
  Square result{};
  for (int j = 0; j < kSteps; ++j) {
    std::array<double, kPatchSide> row{};
    for (int i = 0; i < kSteps; ++i) {
      const double here = power(frequency(i) * frequency(i) + frequency(j) * frequency(j));
      for (int u = 0; u < kPatchSide; ++u) row[u] += kLeaks[u][i] * here;
    }
    for (int v = 0; v < kPatchSide; ++v) {
      for (int u = 0; u < kPatchSide; ++u) result[v][u] += kLeaks[v][j] * row[u];
    }
  }
  return result;
}

struct NoiseShape {
  Square powers;
  Rings rings;
  /// Added to its misfit, since it is the less usual.
  double penalty = 0;
};

/// Blurs, the sharper cut-offs of zero filling, and CT's ramp under both.
const std::vector<NoiseShape>& noise_shapes() {
  static const std::vector<NoiseShape> shapes = [] {
    std::vector<NoiseShape> all;
    for (const auto& [is_ramp, squarings] :
         {std::pair(false, 0), {false, 1}, {false, 2}, {true, 0}, {true, 1}}) {
      // The outer rings of a steep spectrum change much with the cut-off, so the steps are fine.
      for (int step = 0; step < (is_ramp ? 40 : 54); ++step) {
        const double cut_off = 0.6 * std::pow(1.04, step);
        const Square powers = patch_spectrum([&, ramp = is_ramp, times = squarings](double square) {
          double exponent = square / (cut_off * cut_off);
          for (int i = 0; i < times; ++i) exponent *= exponent;
          return exponent > 40 ? 0 : (ramp ? std::sqrt(square) : 1) * std::exp(-exponent);
        });
        all.push_back({powers, ring_means(powers), (is_ramp ? 4.0 : 0.0) + 1.5 * squarings});
      }
    }
    return all;
  }();
  return shapes;
}

/// White noise, a shape of noise, texture and shading.
using Amounts = std::array<double, 4>;

/// Least squares with no amount below zero. Returns the misfit.
double fit_amounts(std::array<Rings, 4> terms, const Rings& found, const Rings& errors,
                   Amounts& amounts) {
  Rings misses;
  for (int ring = 0; ring < kRings; ++ring) {
    misses[ring] = 1 / errors[ring];
    for (Rings& term : terms) term[ring] /= found[ring] * errors[ring];
  }
  amounts = {};
  for (int round = 0; round < 60; ++round) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const double size = dot(terms[i], terms[i]);
      const double change = size > 0 ? std::max(dot(terms[i], misses) / size, -amounts[i]) : 0;
      amounts[i] += change;
      for (int ring = 0; ring < kRings; ++ring) misses[ring] -= change * terms[i][ring];
    }
  }
  return dot(misses, misses);
}

/// On a log scale, texture falls ever more gently towards the noise's floor, whereas a filter's
/// cut-off falls ever more steeply. So a fall that steepens shows correlated noise.
bool steepens(const Rings& powers, const Rings& errors) {
  const auto fall = [&](int ring) { return std::log(powers[ring] / powers[ring + 1]); };
  for (int early = 1; early + 2 < kRings; ++early) {
    for (int late = early + 1; late + 1 < kRings; ++late) {
      const double doubt = std::hypot(std::hypot(errors[early], errors[early + 1]),
                                      std::hypot(errors[late], errors[late + 1]));
      if (fall(late) > 0.2 && fall(late) - fall(early) > 0.08 + 1.5 * doubt) return true;
    }
  }
  // Interpolation cuts off too gently for one ring to show it, so compare two power laws. These are
  // the logarithms of the steps in frequency from ring 1 to 3, and from there to 6.
  constexpr double kCoarse = 0.76, kFine = 0.66;
  const double coarse = std::log(powers[1] / powers[3]) / kCoarse,
               fine = std::log(powers[3] / powers[6]) / kFine;
  const double doubt =
      std::hypot(errors[1] / kCoarse, errors[3] * (1 / kCoarse + 1 / kFine), errors[6] / kFine);
  // Texture seen through a lens can steepen too, but is not so level at low frequencies.
  return coarse < 1.5 && fine > 0.6 && fine - coarse > 0.05 + 1.5 * doubt;
}

/// By Gauss's elimination, which needs no pivots here.
std::array<double, kPatchSide> solved(Square matrix, std::array<double, kPatchSide> right) {
  for (int i = 0; i < kPatchSide; ++i) {
    for (int row = 0; row < kPatchSide; ++row) {
      if (row == i) continue;
      const double factor = matrix[row][i] / matrix[i][i];
      for (int j = 0; j < kPatchSide; ++j) matrix[row][j] -= factor * matrix[i][j];
      right[row] -= factor * right[i];
    }
  }
  for (int i = 0; i < kPatchSide; ++i) right[i] /= matrix[i][i];
  return right;
}

std::vector<double> trimmed(std::vector<double> lags) {
  for (double& lag : lags) lag = std::rint(lag * 1024) / 1024;
  while (!lags.empty() && std::fabs(lags.back()) < 0.02) lags.pop_back();
  return lags;
}

/// A tomogram from a limited range of tilts has noise that differs from slice to slice only where
/// it is fine across the tilt axis. No picture can take noise out of a difference like that.
bool has_missing_wedge(const Square& plain, const Square& across) {
  const auto fine_over_coarse = [](const Square& powers) {
    double coarse = 0, fine = 0;
    for (int v = 3; v < kPatchSide; ++v) {
      coarse += powers[v][0] + powers[v][1];
      fine += powers[v][4] + powers[v][5];
    }
    return fine / coarse;
  };
  return fine_over_coarse(across) > std::max(1.7 * fine_over_coarse(plain), 2.5);
}

/// Without the shading.
double mean_power(const Square& powers) {
  double sum = 0, count = 0;
  for_each_coefficient([&](int u, int v, int /*ring*/) {
    if (ring_by_frequency(u, v) == 0) return;
    sum += powers[v][u];
    ++count;
  });
  return sum / count;
}

/// The indices of the values that rank from `first` up to `end`, in rising order. Of equal values
/// the earlier ranks lower. Also gives the highest of them.
std::pair<std::vector<Index>, double> ranking_between(const std::vector<double>& values,
                                                      Index first, Index end) {
  const double low = first > 0 ? value_at_rank(values, first) : -INFINITY,
               high = value_at_rank(values, end - 1);
  Index low_rank = std::ranges::count_if(values, [&](double value) { return value < low; }),
        high_rank = std::ranges::count_if(values, [&](double value) { return value < high; });
  std::vector<Index> indices(values.size());
  std::size_t count = 0;
  for (Index i = 0; i < std::ssize(values); ++i) {
    int is_within = static_cast<int>(values[i] >= low) & static_cast<int>(values[i] <= high);
    if (values[i] == low && low_rank++ < first) is_within = 0;
    if (values[i] == high && high_rank++ >= end) is_within = 0;
    indices[count] = i;
    count += is_within;
  }
  indices.resize(count);
  return {std::move(indices), high};
}

QUELL_WIDE_VECTORS void add_scaled(Square& sums, double weight, const FloatSquare& powers) {
  for (int v = 0; v < kPatchSide; ++v) {
    for (int u = 0; u < kPatchSide; ++u) sums[v][u] += weight * powers[v * kPatchSide + u];
  }
}

}  // namespace

Square ranked_spectrum(const LevelledPatches& sample, Layer layer, const Rings& expected,
                       double from, double to) {
  const Index count = std::ssize(sample.patches);
  const auto first = static_cast<Index>(from * static_cast<double>(count));
  const Index end = std::min(
      std::max(static_cast<Index>(to * static_cast<double>(count)), first + kFewestRanked), count);
  // The noisier parts matter most, but a few of them must not decide alone.
  const double loud = value_at_rank(sample.variances, count * 9 / 10);
  Rings judged{};
  for (int ring = 0; ring < 5; ++ring) judged[ring] = 1 / expected[ring];

  Square result{};
  std::array roughness{std::vector<double>(count), std::vector<double>(count)};
  for (Index i = 0; i < count; ++i) {
    const Bands& bands = sample.patches[i]->energies[layer];
    for (const int parity : {0, 1})
      roughness[parity][i] = dot(bands[parity], judged) / sample.variances[i];
  }
  for (const int parity : {0, 1}) {
    const auto [chosen, roughest] = ranking_between(roughness[1 - parity], first, end);
    Square sums{};
    double total = 0;
    for (std::size_t place = 0; place < chosen.size(); ++place) {
      const Index i = chosen[place];
      const NoisePatch& later = *sample.patches[chosen[std::min(place + 4, chosen.size() - 1)]];
      for (std::size_t k = 0; k < std::tuple_size_v<FloatSquare>; k += 16)
        __builtin_prefetch(&later.relative_powers[layer][k]);
      // An edge through a patch's middle lies all in one parity, and so escapes the ranking.
      if (roughness[parity][i] > 10 * roughest && roughest > 0) continue;
      const NoisePatch& patch = *sample.patches[i];
      const double counted = std::min(sample.variances[i], loud);
      total += counted;
      add_scaled(sums, patch.unit * (counted / sample.variances[i]), patch.relative_powers[layer]);
    }
    for_each_coefficient([&](int u, int v, int /*ring*/) {
      if ((u + v) % 2 == parity)
        result[v][u] = total > 0 ? std::max(sums[v][u] / total, 1e-12) : 1e-12;
    });
  }
  return result;
}

Square noise_spectrum(const LevelledPatches& sample, Layer layer, const Rings& expected,
                      bool only_noise) {
  const double share = only_noise ? 0.9 : kFlattest;
  Square flat = ranked_spectrum(sample, layer, expected, 0, share);
  Rings found = ring_means(flat);
  const double patches =
      std::max(share * static_cast<double>(sample.patches.size()), 1.0 * kFewestRanked) /
      std::pow(sample.overlap, 0.75);
  // No shape fits exactly, least of all where shading and edges lie.
  constexpr Rings kMisfits{0.25, 0.12, 0.06, 0.04, 0.04, 0.06, 0.1};
  Rings chances, errors;
  for (int ring = 0; ring < kRings; ++ring) {
    chances[ring] = std::sqrt(2 / (patches * (kBandSizes[0][ring] + kBandSizes[1][ring])));
    errors[ring] = std::hypot(chances[ring], kMisfits[ring]);
  }
  Square white;
  for (auto& row : white) row.fill((found[kRings - 2] + found[kRings - 1]) / 2);
  if (only_noise ? found[2] < 1.3 * found[5] : !steepens(found, chances)) return white;

  // Where far more of the patches are just as flat, they measure the shape better.
  const Square half = ranked_spectrum(sample, layer, expected, 0, 0.5);
  if (const Rings more = ring_means(half);
      !only_noise && more[0] * more[1] * more[2] < 1.9 * found[0] * found[1] * found[2])
    std::tie(flat, found) = std::tie(half, more);

  static const Rings kTexture =
      ring_means(patch_spectrum([](double w2) { return 1 / (w2 + 0.05); }));
  static const Rings kShading =
      ring_means(patch_spectrum([](double w2) { return 1 / ((w2 + 0.01) * (w2 + 0.01)); }));
  const Rings level{1, 1, 1, 1, 1, 1, 1}, texture = only_noise ? Rings{} : kTexture;
  // Shapes that fit alike can differ much at low frequencies, so each counts by its likelihood.
  struct Fit {
    const NoiseShape* shape;
    Amounts amounts;
    double misfit;
  };
  std::vector<Fit> fits;
  for (const NoiseShape& shape : noise_shapes()) {
    for (const bool has_picture : {false, true}) {
      Amounts amounts;
      const double misfit = fit_amounts(
          {level, shape.rings, has_picture ? texture : Rings{}, has_picture ? kShading : Rings{}},
          found, errors, amounts);
      fits.push_back({&shape, amounts, misfit + shape.penalty + (has_picture ? 4 : 0)});
    }
  }
  const double least = std::ranges::min(fits, {}, &Fit::misfit).misfit;
  double total = 0;
  for (const Fit& fit : fits) total += std::exp((least - fit.misfit) / 2);
  Square noise{};
  Rings picture{};
  for (const auto& [shape, amounts, misfit] : fits) {
    const double weight = std::exp((least - misfit) / 2) / total;
    for (int v = 0; v < kPatchSide; ++v) {
      for (int u = 0; u < kPatchSide; ++u)
        noise[v][u] += weight * std::max(amounts[0] + amounts[1] * shape->powers[v][u], 1e-12);
    }
    for (int ring = 0; ring < kRings; ++ring)
      picture[ring] += weight * (amounts[2] * texture[ring] + amounts[3] * kShading[ring]);
  }

  // Where the flat patches are nearly all noise, keep what the shapes miss, as its direction.
  const Rings fitted = ring_means(noise);
  for_each_coefficient([&](int u, int v, int /*ring*/) {
    const int ring = ring_by_frequency(u, v);
    if (ring < 2) return;
    const double is_noise = std::min(fitted[ring] / found[ring], 1.0);
    noise[v][u] *= std::pow(flat[v][u] / (noise[v][u] + picture[ring]), is_noise * is_noise);
  });
  const bool is_white = autocorrelation_in_plane(noise, true).empty() &&
                        autocorrelation_in_plane(noise, false).empty();
  return is_white ? white : noise;
}

std::vector<double> autocorrelation_in_plane(const Square& spectrum, bool along_rows) {
  // The variance of a coefficient along one axis is linear in the autocorrelation.
  const Square basis = dct_matrix(kPatchSide);
  Square lags_to_variances{};
  std::array<double, kPatchSide> variances{};
  for (int u = 0; u < kPatchSide; ++u) {
    for (int i = 0; i < kPatchSide; ++i) {
      variances[u] += along_rows ? spectrum[i][u] : spectrum[u][i];
      for (int j = 0; j < kPatchSide; ++j)
        lags_to_variances[u][std::abs(i - j)] += basis[u][i] * basis[u][j];
    }
  }
  const auto covariances = solved(lags_to_variances, variances);
  // The last lags rest on too few pairs of samples.
  std::vector<double> lags(covariances.begin() + 1, covariances.end() - 2);
  for (double& lag : lags) lag /= covariances[0];
  return lags[0] >= kLeastCorrelation ? trimmed(lags) : std::vector<double>{};
}

double share_of_noise(const LevelledPatches& sample, Layer layer, const Rings& expected) {
  const Rings flat = ring_means(ranked_spectrum(sample, layer, expected, 0, kFlattest));
  const Rings next = ring_means(ranked_spectrum(sample, layer, expected, 0.2, 0.5));
  const double growth = std::min(std::sqrt(next[2] / flat[2] * next[3] / flat[3]), 3.0);
  return std::min(std::pow(1.3 / growth, 2), 1.0);
}

std::vector<double> lags_that_keep(double kept, int span) {
  double correlation = 1 - kept;
  // A second difference keeps 1 − 4ρ/3 + ρ⁴/3.
  for (int round = 0; span == 3 && round < 30; ++round)
    correlation = 0.75 * (1 - kept + std::pow(correlation, 4) / 3);
  std::vector<double> lags(5);
  for (int lag = 1; lag <= 5; ++lag) lags[lag - 1] = std::pow(correlation, lag * lag);
  return trimmed(lags);
}

PlaneCorrelation correlation_across(const LevelledPatches& sample, Layer layer,
                                    const Rings& expected, int span) {
  const Square whole = ranked_spectrum(sample, kPlain, expected, 0, kFlattest);
  const Square differences = ranked_spectrum(sample, layer, expected, 0, kFlattest);
  if (layer == kAcrossSlices && (has_missing_wedge(whole, differences) ||
                                 has_missing_wedge(transposed(whole), transposed(differences)))) {
    // Tilts of ±45° keep about 0.3; less is due to the picture.
    const double left = mean_power(differences),
                 kept = std::clamp(left / mean_power(whole), 0.3, 1.0);
    // The levels were read on the differences' finer rings, which hold more than their share.
    return {lags_that_keep(kept, span), kept / left};
  }
  const Rings plain = ring_means(whole), across = ring_means(differences);
  // Correlated noise cancels alike at every frequency, and the picture most at the low ones.
  double most = 0, least = INFINITY;
  for (int ring = 2; ring + 1 < kRings; ++ring) {
    most = std::max(most, across[ring] / plain[ring]);
    least = std::min(least, across[ring] / plain[ring]);
  }
  const double kept = most * std::sqrt(most / least);
  // What hardly changes from slice to slice is part of the picture, unless it is blurred all round.
  if (kept > 0.72 || kept < (is_blurred(expected) ? 0.025 : 0.05)) return {};
  return {lags_that_keep(kept, span), kept};
}

}  // namespace quell
