#include "cpu/pass.h"

#include <algorithm>
#include <span>

#include "cpu/fusion.h"

namespace quell::cpu {
namespace {

using stencil::Footprint;
using stencil::Wavefront;

/// From which operation on a version's oldest plane may be overwritten, in each step. That may be
/// its last reader itself, if it looks at no neighbours there; otherwise its loop must have ended.
std::vector<int> release_points(const Footprint& footprint, const Wavefront& wavefront) {
  std::vector<int> points(wavefront.version_count);
  for (int number = 0; number < wavefront.operation_count; ++number) {
    const Wavefront::Operation& operation = wavefront.operations[number];
    const stencil::StageFootprint& stage = footprint.stages[operation.stage];
    const int after_loop = number - operation.stage + fused_with(footprint, operation.stage).end;
    for (const stencil::Tap& tap : std::span(stage.taps, stage.tap_count)) {
      const int source = operation.source[tap.field];
      if (wavefront.age(operation, tap) == wavefront.versions[source].lifetime)
        points[source] = std::max(points[source], reads_neighbours(tap) ? after_loop : number);
    }
  }
  return points;
}

}  // namespace

Pass::Pass(const Footprint& footprint, int levels) : wavefront(footprint, levels), depth(levels) {
  const std::vector<int> releases = release_points(footprint, wavefront);
  // A ring is named by its first version. `starts` is how long a slot has been in it by then.
  const int count = wavefront.version_count;
  std::vector<int> heads(count, -1), starts(count), lengths(count), unclaimed;
  std::vector<int> swept(count);
  for (int number = 0; number < count; ++number)
    swept[number] = swept_version(footprint, wavefront, number);
  for (int number = 0; number < count; ++number) {
    const Wavefront::Version& version = wavefront.versions[number];
    if (version.lifetime < 0 && !version.stored) continue;
    // The plane that was read last is still in the first cache.
    const auto freshness = [&](int other) {
      return releases[other] <= version.operation ? releases[other] : -1;
    };
    const auto freed = std::ranges::max_element(unclaimed, {}, freshness);
    heads[number] = number;
    if (const int before = swept[number]; before >= 0) {
      heads[number] = heads[before];
      starts[number] = starts[before] + version.lag - wavefront.versions[before].lag;
    } else if (freed != unclaimed.end() && freshness(*freed) >= 0) {
      heads[number] = heads[*freed];
      starts[number] = starts[*freed] + wavefront.versions[*freed].lifetime;
      unclaimed.erase(freed);
    }
    lengths[heads[number]] = starts[number] + std::max(version.lifetime, 0) + 1;
    if (!version.stored && std::ranges::count(swept, number) == 0) unclaimed.push_back(number);
  }
  // Values that nothing reads are written to slot 0.
  slot_count = 1;
  rings.resize(count, {0, 1});
  for (int number = 0; number < count; ++number) {
    const int head = heads[number];
    if (head < 0) continue;
    rings[number] = {head == number ? slot_count : rings[head].first_slot, lengths[head],
                     wavefront.versions[number].lag - starts[number]};
    if (head == number) slot_count += lengths[head];
  }
}

int Pass::deepest(const Footprint& footprint) {
  int writes = 0;
  for (int stage = 0; stage < footprint.stage_count; ++stage)
    writes += footprint.stages[stage].write_count;
  return std::min({16, Wavefront::kMostOperations / footprint.stage_count,
                   (Wavefront::kMostVersions - footprint.counts.stored()) / writes});
}

}  // namespace quell::cpu
