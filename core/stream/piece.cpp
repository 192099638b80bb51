#include "core/stream/piece.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/image/regions.h"

namespace quell {
namespace {

/// One thing that is done to every plane in turn: the start, a pass, or the finish.
struct Phase {
  Solver::Cursor cursor;
  /// How far it reads, and how far it keeps behind the last plane loaded.
  Index reach = 0, lag = 0;
  /// The planes that it has yet to do.
  Range left;

  Range due(Index front) const {
    return {left.first, std::clamp(front - lag, left.first, left.end)};
  }
};

class Window {
 public:
  Window(const Context& context, const ChannelGroup& group, const Fit& fit, const FrameAxes& axes,
         const Round& round, const Piece& piece, const PieceListener& listener)
      : context_(context),
        group_(group),
        fit_(fit),
        axes_(axes),
        round_(round),
        piece_(piece),
        listener_(listener) {
    const stencil::Program program = stencil::program_for(group.problem);
    const Index halo = program.reach.start +
                       Index{round.end - round.first} * program.iteration_reach() + kFinishReach;
    extent_ = piece.planes.widened(halo, axes.planes());
    rows_ = piece.rows.widened(halo, axes.rows());
    held_ = {extent_.first, extent_.first + std::min(fit.window, extent_.length())};
    loaded_ = extent_.first;
    if (round.state != nullptr) state_.emplace(*round.state);
    // Making the solver takes about as long as reading these.
    expect_input(extent_.first, extent_.first + fit.step);
    solver_ = context.backend.make_solver(problem());
    solver_->clear();
    line_up_phases();
  }

  void run() {
    context_.transfer.forget_unusable();
    const Index first_front = extent_.first + fit_.step,
                last_front = piece_.planes.end + finish_.lag;
    const auto steps = static_cast<double>(divide_up(last_front - extent_.first, fit_.step));
    expect_state(extent_.first, first_front);
    for (Index front = first_front, step = 0; finish_.left.length() > 0;
         front += fit_.step, ++step) {
      expect_input(front, front + fit_.step);
      expect_state(front, front + fit_.step);
      load(front);
      start(front);
      const Stopwatch watch;
      for (std::size_t i = 0; i < passes_.size(); ++i) {
        if (!turn_to(passes_[i], front, rows_)) continue;
        run_pass();
        listener_.on_progress((static_cast<double>(step) +
                               static_cast<double>(i) / static_cast<double>(passes_.size())) /
                              steps);
      }
      solver_->advance(0, false);
      context_.transfer.seconds().compute += watch.seconds();
      finish(front);
    }
  }

 private:
  Problem problem() const {
    Problem problem = group_.problem;
    const int along = problem.axes() - 1;
    problem.size[along] = held_.length();
    problem.origin[along] += held_.first;
    if (axes_.has_rows) {
      problem.size[1] = rows_.length();
      problem.origin[1] += rows_.first;
    }
    problem.step = std::min(fit_.step, held_.length());
    problem.stop = context_.control.stop;
    return problem;
  }

  Index run_pass() {
    const int end = std::min(round_.end, solver_->iteration() + static_cast<int>(fit_.depth));
    const Index reach = solver_->step(end, end == round_.end);
    if (context_.control.stop.stop_requested()) throw Cancelled();
    return reach;
  }

  /// A dry run, on no planes, finds the passes.
  void line_up_phases() {
    const Index start_reach = solver_->program().reach.start;
    start_ = {
        {.iteration = round_.first, .carried = round_.carried, .fields = solver_->cursor().fields},
        start_reach,
        start_reach};
    solver_->focus({}, {});
    solver_->return_to(start_.cursor);
    // A pass overwrites what the one before it reads, so it keeps clear of that too.
    Index lag = start_.lag, earlier_reach = 0;
    while (solver_->iteration() < round_.end) {
      Phase& pass = passes_.emplace_back(Phase{solver_->cursor()});
      pass.reach = run_pass();
      lag += std::max(pass.reach, std::exchange(earlier_reach, pass.reach));
      pass.lag = lag;
    }
    finish_ = {solver_->cursor(), kFinishReach, lag + std::max(kFinishReach, earlier_reach),
               piece_.planes};

    Index margin = kFinishReach;
    for (auto pass = passes_.rbegin(); pass != passes_.rend(); ++pass) {
      pass->left = piece_.planes.widened(margin, extent_);
      margin += pass->reach;
    }
    start_.left = piece_.planes.widened(margin, extent_);
  }

  Region held() const { return axes_.region(held_, rows_); }

  /// In a store of the state.
  Region state_region(const Range& planes, const Range& rows) const {
    Region region = axes_.region(planes, rows);
    region.origin = region.origin - axes_.frame.origin;
    region.size.c = solver_->program().counts.state;
    return region;
  }

  void expect_input(Index from, Index to) {
    const Range planes{from, std::min(to, extent_.end)};
    if (planes.length() > 0) context_.transfer.expect(axes_.region(planes, rows_));
  }

  void expect_state(Index from, Index to) {
    const Range started{std::max(from - start_.lag, start_.left.first),
                        std::min(to - start_.lag, start_.left.end)};
    if (!state_) return;
    if (started.length() > 0) state_->expect(state_region(started, rows_));
  }

  void load(Index front) {
    const Range planes{loaded_, std::min(front, extent_.end)};
    if (planes.length() <= 0) return;
    if (planes.end > held_.end) slide();
    context_.transfer.load(*solver_, group_, held(), axes_.region(planes, rows_));
    loaded_ = planes.end;
  }

  /// Drops the planes that no phase will read again, but never slides past the piece's end, since
  /// the window's end is where the kernels find the border.
  void slide() {
    Index first = std::min(extent_.end - held_.length(), finish_.left.first - finish_.reach);
    for (const Phase& pass : passes_) first = std::min(first, pass.left.first - pass.reach);
    first = std::min(first, start_.left.first - start_.reach);
    solver_->slide(in_window({first, loaded_}, held_));
    held_ = {first, first + held_.length()};
  }

  static stencil::Span in_window(const Range& range, const Range& window) {
    return {static_cast<int>(range.first - window.first),
            static_cast<int>(range.end - window.first)};
  }

  /// Points the solver at the planes that are due at the phase, if there are any.
  std::optional<Range> turn_to(Phase& phase, Index front, const Range& rows) {
    const Range planes = phase.due(front);
    if (planes.length() == 0) return std::nullopt;
    phase.left.first = planes.end;
    solver_->return_to(phase.cursor);
    solver_->focus(in_window(planes, held_), in_window(rows, rows_));
    return planes;
  }

  void start(Index front) {
    const std::optional<Range> planes = turn_to(start_, front, rows_);
    if (!planes) return;
    Seconds& seconds = context_.transfer.seconds();
    {
      const Timed computing(seconds.compute);
      solver_->start();
    }
    if (!state_) return;
    const Timed reading(seconds.read);
    const Region all = state_region(*planes, rows_);
    const Index first = offset_in(channel_of(state_region(held_, rows_), 0), all);
    for (int field = 0; field < all.size.c; ++field) {
      const Region region = channel_of(all, field);
      std::optional<Image> copy;
      const std::byte* floats = state_->view(region);
      if (floats == nullptr) floats = copy.emplace(quell::load(*state_, region)).data();
      solver_->load_state(field, first, region.size.count(), floats);
    }
  }

  void finish(Index front) {
    const std::optional<Range> planes = turn_to(finish_, front, piece_.rows);
    if (!planes) return;
    const stencil::Tally<double> tally = solver_->measure_part()[0];
    const Region kept = axes_.region(*planes, piece_.rows);
    if (round_.next_state != nullptr) {
      send_state(*planes);
    } else if (round_.draft != nullptr) {
      context_.transfer.store_draft(*solver_, held(), kept, *round_.draft, axes_.frame);
    } else {
      context_.transfer.store(*solver_, held(), kept);
    }
    // A stop may have cut a sweep short.
    if (context_.control.stop.stop_requested()) throw Cancelled();
    listener_.on_sent(planes->end, tally);
  }

  void send_state(const Range& planes) {
    const Timed writing(context_.transfer.seconds().write);
    const Region all = state_region(planes, piece_.rows);
    for (int field = 0; field < all.size.c; ++field) {
      const Region region = channel_of(all, field),
                   window = channel_of(state_region(held_, rows_), field);
      context_.transfer.write_queue().send(*round_.next_state, region, [&](std::byte* floats) {
        for (const Region& run :
             split(region, is_contiguous(window, region) ? region.size.count() : 1, true)) {
          solver_->store_state(field, offset_in(window, run), run.size.count(),
                               floats + offset_in(region, run) * Index{sizeof(float)});
        }
      });
    }
  }

  const Context& context_;
  const ChannelGroup& group_;
  const Fit& fit_;
  const FrameAxes& axes_;
  const Round& round_;
  const Piece& piece_;
  const PieceListener& listener_;
  /// The planes and rows that the piece depends on, and the planes now in the window.
  Range extent_, rows_, held_;
  Index loaded_ = 0;
  std::unique_ptr<Solver> solver_;
  std::optional<ReadAhead> state_;
  Phase start_, finish_;
  std::vector<Phase> passes_;
};

}  // namespace

Region FrameAxes::region(const Range& some_planes, const Range& some_rows) const {
  Region region = frame;
  if (is_line) return region;
  (along_z ? region.origin.z : region.origin.y) += some_planes.first;
  (along_z ? region.size.z : region.size.y) = some_planes.length();
  if (has_rows) {
    region.origin.y += some_rows.first;
    region.size.y = some_rows.length();
  }
  return region;
}

void solve_piece(const Context& context, const ChannelGroup& group, const Fit& fit,
                 const FrameAxes& axes, const Round& round, const Piece& piece,
                 const PieceListener& listener) {
  Window(context, group, fit, axes, round, piece, listener).run();
}

}  // namespace quell
