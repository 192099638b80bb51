#include <QRadioButton>

#include "ui/common/widgets.h"
#include "ui/plots/convergence.h"
#include "ui/plots/plot_panels.h"

namespace quell::ui {
namespace {

/// Those on screen, drawn boldly, and the latest few.
std::vector<Course> courses_of(const Document& document, const QColor& live_colour) {
  constexpr int kLatest = 6;
  const std::vector<Run>& runs = document.runs().all();
  std::vector<Course> courses;
  for (int i = 0; i < std::ssize(runs); ++i) {
    const bool is_shown =
        runs[i].id == document.shown().after || runs[i].id == document.shown().before;
    if (!is_shown && i < std::ssize(runs) - kLatest) continue;
    courses.push_back(course_of(runs[i]));
    courses.back().look.width = is_shown ? 2.25 : 1.25;
  }
  if (const auto& live = document.live()) {
    courses.push_back({{.name = "Running", .colour = live_colour}, live->history, &live->psnr});
  }
  return courses;
}

}  // namespace

QWidget* make_convergence_panel(Session& session, Plot* plot) {
  auto* by_iteration = named<QRadioButton>("against-iteration", "Iteration");
  auto* by_time = named<QRadioButton>("against-time", "Time");
  by_iteration->setChecked(true);
  auto* panel = new QWidget;
  auto* layout = new QVBoxLayout(panel);
  layout->setContentsMargins(4, 4, 4, 2);
  layout->setSpacing(2);
  layout->addWidget(plot, 1);
  layout->addLayout(row_of({nullptr, new QLabel("Against"), by_iteration, by_time}));

  const auto refresh = [=, &document = session.document()] {
    const Run* run = document.runs().find(document.shown().after);
    const double epsilon = (run != nullptr ? run->report.recipe : document.recipe()).epsilon;
    plot->show_charts(
        convergence_charts(courses_of(document, plot->palette().text().color()),
                           by_time->isChecked(), epsilon),
        document.solving()
            ? "Waiting for the first checkpoint. A streamed run has one after each round."
            : "Press Run to solve the whole image and see it converge.");
  };
  QObject::connect(by_time, &QRadioButton::toggled, refresh);
  session.watch({Change::runs, Change::live, Change::settings}, refresh);
  return panel;
}

}  // namespace quell::ui
