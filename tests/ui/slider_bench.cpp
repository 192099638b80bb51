// Times the window from a move of the lambda slider to the finished picture, for fgp-tv on a view
// of 1024 × 1024 voxels, a frame of the 3D view, and from Esc to a free solver. It needs no
// display:
//
//   QT_QPA_PLATFORM=offscreen build/bin/quell-gui-bench [--device cpu|gpu] [--method ID]
//   [--moves N] [image] [volume]

#include <fmt/format.h>

#include <QApplication>
#include <QCommandLineParser>
#include <QSlider>

#include "app/devices.h"
#include "tests/ui/driver.h"

namespace quell::ui {
namespace {

constexpr int kViewSide = 1024;

/// Wakes for each event, where Driver::settle() would sleep between looks.
void wait_for_idle(const Document& document) {
  while (!document.idle()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

struct PictureTimes {
  /// Until the middle of the view has changed, until all of it has, and until it is final.
  double middle = 0, whole = 0, exact = 0;
};

PictureTimes seconds_to_picture(Driver& user, int step) {
  const Previewer& previewer = user.document.pictures.previewer();
  const Picture old = previewer.picture();
  const Region view = old.back().valid;
  auto& slider = user.find<QSlider>("lambda-slider");
  const Stopwatch watch;
  const auto seconds_until = [&](const auto& is_done) {
    while (!user.document.idle() && !is_done())
      QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    user.canvas().repaint();
    return watch.seconds();
  };
  slider.setValue(step);
  const double middle = seconds_until([&] { return previewer.picture() != old; });
  if (user.document.idle() && previewer.failure().empty()) return {middle, middle, middle};
  const double whole = seconds_until(
      [&] { return previewer.picture() != old && previewer.picture().back().valid == view; });
  const double exact = seconds_until([] { return false; });
  if (user.document.pictures.solved().empty()) throw Error(previewer.failure());
  return {middle, whole, exact};
}

/// The median over a whole turn of the 3D view, with both sides on screen.
double seconds_to_turn(Driver& user) {
  // A frame costs the same without a result, which would take long.
  user.menu("preview");
  user.menu("volume");
  user.settle();
  std::vector<double> times;
  for (int degrees = 0; degrees < 360; degrees += 10) {
    const Stopwatch watch;
    user.bench.session.change_view([&](ViewState& view) { view.camera.turn = degrees; });
    user.canvas().repaint();
    times.push_back(watch.seconds());
  }
  user.menu("plane-xy");
  user.menu("preview");
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The solver takes new work only once the old has ended, so this times an empty run behind it.
double seconds_to_cancel(Driver& user) {
  user.menu("preview");
  user.type("iterations-field", "1000000");
  user.menu("run");
  user.wait_until(
      [&] { return !user.document.runs.live() || user.document.runs.live()->iteration > 32; });
  if (!user.document.runs.solving()) throw Error(user.text("banner-text").toStdString());
  user.type("lambda-field", "0");
  const auto empty_run = [&] {
    const Stopwatch watch;
    user.menu("cancel");
    user.menu("run");
    wait_for_idle(user.document);
    return watch.seconds();
  };
  const double behind_cancelled = empty_run();
  return std::max(0.0, behind_cancelled - empty_run());
}

void measure(const Shape& sizes, const std::string& device, const std::string& method, int moves) {
  const ScratchFolder folder;
  Driver user(built_in_devices());
  user.document.settings.set_opens_automatic(false);
  user.document.settings.set_device(device);
  user.canvas().setFixedSize(QSize(kViewSide, kViewSide) / user.canvas().devicePixelRatioF());
  user.window.resize(1800, 1600);
  user.open(folder.write("blocks.npy", noisy_blocks({.sizes = sizes, .dtype = DType::uint16})));
  user.document.settings.set_method(method);
  user.menu("actual-size");
  user.settle();

  std::vector<double> middles, wholes, exacts;
  // From 0.63 to 1.58 times the default, and never twice in the same place.
  for (int move = 0; move < moves; ++move) {
    const auto [middle, whole, exact] = seconds_to_picture(user, move * 8 % 21 - 10);
    middles.push_back(middle);
    wholes.push_back(whole);
    exacts.push_back(exact);
  }
  const Shape view = user.document.pictures.solved().back().valid.size;
  fmt::print("{} on {}, view {}: ", describe(sizes), device, describe(view));
  for (auto [name, own] :
       {std::pair{"middle", middles}, {"whole picture", wholes}, {"final picture", exacts}}) {
    std::ranges::sort(own);
    fmt::print("slider to {} {:.1f} ms median, {:.1f} ms at most; ", name, 1000 * own[moves / 2],
               1000 * own.back());
  }
  std::fflush(stdout);
  if (sizes.z > 1) fmt::print("3D view {:.1f} ms a frame; ", 1000 * seconds_to_turn(user));
  if (method_named(method).iterates())
    fmt::print("cancel {:.0f} ms", 1000 * seconds_to_cancel(user));
  fmt::print("\n");
}

}  // namespace
}  // namespace quell::ui

int main(int argc, char** argv) try {
  const quell::ui::ScratchFolder settings;
  quell::ui::isolate_from_desktop(settings);
  const QApplication application(argc, argv);
  QCommandLineParser parser;
  parser.addOptions({{"device", "cpu or gpu.", "NAME", "cpu"},
                     {"method", "The method to preview.", "ID", "fgp-tv"},
                     {"moves", "Of the slider.", "N", "21"}});
  parser.addPositionalArgument("INPUT", "What to time; both by default.", "[image] [volume]");
  parser.addHelpOption();
  parser.process(application);
  const QStringList inputs = parser.positionalArguments();
  for (const auto& [name, sizes] : {std::pair{"image", quell::Shape{1, 1, 1, 2048, 2048}},
                                    std::pair{"volume", quell::Shape{1, 1, 32, 1280, 1280}}}) {
    if (!inputs.empty() && !inputs.contains(name)) continue;
    quell::ui::measure(sizes, parser.value("device").toStdString(),
                       parser.value("method").toStdString(),
                       std::max(1, parser.value("moves").toInt()));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
