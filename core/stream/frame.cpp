#include "core/stream/frame.h"

#include <fmt/format.h>

#include "core/base/stopwatch.h"
#include "core/image/regions.h"

namespace quell {
namespace {

constexpr double kSecondsBetweenReports = 0.04;

FrameAxes axes_of(const Context& context, const ChannelGroup& group, const Region& frame) {
  return {frame, context.plan.axes.along_z(), group.problem.axes() == 3,
          group.problem.size[group.problem.axes() - 1] == 1};
}

}  // namespace

StreamedFrame::StreamedFrame(const Context& context, const Streaming& streaming,
                             const ChannelGroup& group, const Cut& cut, const Fit& fit,
                             const Region& frame, const ProgressLog::Key& name)
    : context_(context),
      streaming_(streaming),
      group_(group),
      cut_(cut),
      fit_(fit),
      axes_(axes_of(context, group, frame)),
      name_(name),
      program_(stencil::program_for(group.problem)) {}

Piece StreamedFrame::piece_of(Index number) const {
  return {axes_.planes().share(number / cut_.strips, cut_.slabs),
          axes_.rows().share(number % cut_.strips, cut_.strips)};
}

std::pair<Piece, StreamedFrame::Figures> StreamedFrame::remainder(Index round, Index number) const {
  Piece piece = piece_of(number);
  std::optional<ProgressLog::Entry> entry = streaming_.progress_log.find(key(round, number));
  if (!entry) return {piece, {}};
  piece.planes.first = entry->reached;
  return {piece, entry->figures.take<Figures>()};
}

double StreamedFrame::done() const {
  double left = 0;
  for (Index round = 0; round < cut_.rounds; ++round) {
    for (Index number = 0; number < cut_.pieces(); ++number) {
      const Piece piece = remainder(round, number).first;
      left += static_cast<double>(piece.planes.length() * piece.rows.length());
    }
  }
  return 1 -
         left / static_cast<double>(cut_.rounds * axes_.planes().length() * axes_.rows().length());
}

Outcome StreamedFrame::solve() {
  Outcome outcome{.stop_reason = static_cast<StopReason>(cut_.reason)};
  const double computed_before = context_.transfer.seconds().compute;
  Round round;
  for (Index number = 0; number < cut_.rounds; ++number) {
    round.first = round.end;
    round.end = static_cast<int>(std::min(round.first + cut_.round_iterations(), cut_.iterations));
    run_round(number, round);
    streaming_.progress_log.exchange();

    stencil::Tally<double> tally;
    for (Index piece = 0; piece < cut_.pieces(); ++piece) {
      const Figures figures = remainder(number, piece).second;
      tally.absorb(figures.tally);
      outcome.counts += figures.counts;
    }
    stencil::PackedCoefficients last;
    for (int k = round.first; k < round.end; ++k)
      last = program_.coefficients(group_.problem, k, round.carried);
    if (program_.finish != nullptr) program_.finish(tally, last);
    const History::Entry entry{round.end, Sums(tally, group_.problem),
                               context_.transfer.seconds().compute - computed_before};
    check_divergence(entry.sums, group_, round.end);
    outcome.history.add(entry);
    checkpoints_.push_back(entry.checkpoint(*context_.plan.method));
  }
  if (needs_draft(context_.plan, group_, cut_)) outcome.counts += restore_draft();
  context_.show({1, axes_.frame, round.end, round.end, checkpoints_});
  return outcome;
}

std::shared_ptr<Store> StreamedFrame::open_state(Index round) {
  Shape sizes = axes_.frame.size;
  sizes.c = program_.counts.state;
  return streaming_.workspace.open(fmt::format("state-{}", round % 2), sizes, DType::float32);
}

std::shared_ptr<Store> StreamedFrame::open_draft() {
  return streaming_.workspace.open("draft", axes_.frame.size, context_.transfer.draft_dtype());
}

void StreamedFrame::run_round(Index number, Round round) {
  const bool is_last = number + 1 == cut_.rounds;
  const std::shared_ptr<Store> before = number > 0 ? open_state(number - 1) : nullptr;
  const std::shared_ptr<Store> after = !is_last ? open_state(number)
                                       : needs_draft(context_.plan, group_, cut_) ? open_draft()
                                                                                  : nullptr;
  round.state = before.get();
  (is_last ? round.draft : round.next_state) = after.get();

  const Ranks& ranks = streaming_.ranks;
  const auto turns = static_cast<double>(divide_up<Index>(cut_.pieces() - ranks.rank, ranks.size));
  Stopwatch since_report;
  for (Index piece = ranks.rank, turn = 0; piece < cut_.pieces(); piece += ranks.size, ++turn) {
    const auto [rest, earlier] = remainder(number, piece);
    if (rest.planes.length() == 0) continue;
    const double left = static_cast<double>(rest.planes.length()) /
                        static_cast<double>(piece_of(piece).planes.length());
    const auto on_progress = [&](double share) {
      if (since_report.seconds() < kSecondsBetweenReports) return;
      since_report = {};
      const double of_round = (static_cast<double>(turn + 1) - left * (1 - share)) / turns;
      context_.show({(static_cast<double>(number) + of_round) / static_cast<double>(cut_.rounds),
                     axes_.frame, round.first, static_cast<int>(cut_.iterations), checkpoints_});
    };
    const auto on_sent = [&, figures = std::make_shared<Figures>(earlier)](
                             Index end, const stencil::Tally<double>& tally) {
      context_.transfer.then([&progress_log = streaming_.progress_log, name = key(number, piece),
                              figures, end, tally](const Counts& counts) {
        figures->tally.absorb(tally);
        figures->counts += counts;
        progress_log.note(name, {end, Packet().put(*figures)});
      });
    };
    try {
      solve_piece(context_, group_, fit_, axes_, round, rest, {on_progress, on_sent});
    } catch (...) {
      // What is on its way must arrive before the stores close.
      context_.transfer.write_queue().drain();
      throw;
    }
  }
  const Timed writing(context_.transfer.seconds().write);
  context_.transfer.write_queue().drain();
}

Counts StreamedFrame::restore_draft() {
  const std::shared_ptr<Store> draft = open_draft();
  std::vector<Region> planes;
  for (Index c = group_.first; c < group_.first + group_.count; ++c) {
    for (const Region& plane : split(channel_of(axes_.frame, c), 1, true)) planes.push_back(plane);
  }
  ProgressLog& progress_log = streaming_.progress_log;
  for (Index i = 0; i < std::ssize(planes); ++i) {
    if (!streaming_.ranks.takes(i) || progress_log.find(key(cut_.rounds, i))) continue;
    context_.transfer.restore_draft(*draft, axes_.frame, planes[i]);
    context_.transfer.then([&](const Counts& counts) {
      progress_log.note(key(cut_.rounds, i), {1, Packet().put(counts)});
    });
    context_.transfer.write_queue().drain();
  }
  progress_log.exchange();
  Counts counts;
  for (Index i = 0; i < std::ssize(planes); ++i)
    counts += progress_log.find(key(cut_.rounds, i))
                  .value_or(ProgressLog::Entry{})
                  .figures.take<Counts>();
  return counts;
}

}  // namespace quell
