#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDockWidget>
#include <QProcess>

#include "tests/ui/window_test.h"

namespace quell::ui {

void WindowTest::exports_eight_bits_as_eight_bits() {
  open_blocks({.sizes = {1, 1, 5, 200, 200}, .dtype = DType::uint8}, "eight.tif");
  // With only a preview on screen, this runs first.
  user_->click("export-tool");

  QCOMPARE(user_->dialog().focusWidget()->objectName(), "export-path");
  const QString plan = user_->text("export-plan");
  user_->click("dialog-accept");
  user_->settle();
  const std::string path = folder_ / "eight_denoised.tif";
  QCOMPARE(open_image(path)->info().dtype, DType::uint8);
  const double promised = plan.section("about ", 1).section(' ', 0, 0).toDouble();
  QVERIFY2(plan.contains("uint8") &&
               std::abs(promised * 1000 / std::filesystem::file_size(path) - 1) < 0.05,
           qPrintable(plan));
  QVERIFY(document().runs().all_kept());

  user_->click("export-button");
  user_->choose("export-type", "float32");
  user_->click("dialog-accept");
  QVERIFY(user_->text("dialog-problem").contains("taken"));
  user_->click("export-overwrite");
  user_->click("dialog-accept");
  user_->settle();
  QCOMPARE(values_in(path),
           read_values<float>(*document().shown_run()->result, whole(document().input()->sizes())));
}

void WindowTest::exports_in_every_format() {
  open_blocks({.sizes = {1, 1, 1, 24, 32}, .dtype = DType::uint8}, "any.npy");
  user_->run();
  for (const WritableFormat& format : writable_formats()) {
    user_->menu("export");
    user_->choose("export-format", QString::fromUtf8(format.name));
    const std::string path = user_->text("export-path").toStdString();
    QCOMPARE(format_for(path).id, format.id);
    user_->click("dialog-accept");
    user_->settle();
    QVERIFY2(std::filesystem::exists(path), path.c_str());
  }
  user_->menu("export-residual");
  user_->click("dialog-accept");
  user_->settle();
  QVERIFY(std::ranges::min(values_in(folder_ / "any_residual.npy")) < -10);
}

void WindowTest::saves_pictures_plots_history_and_recipe() {
  open_blocks({.sizes = {1, 1, 1, 40, 40}});
  user_->type("lambda-field", "12.5");
  user_->run();
  const auto save = [this](const QString& action, const std::string& name) {
    user_->menu(action);
    user_->give_path(folder_ / name);
    return read_text_file(folder_ / name);
  };
  const auto picture = [](const std::string& bytes) {
    return QImage::fromData(QByteArray::fromStdString(bytes), "PNG");
  };
  QCOMPARE(picture(save("export-view", "view.png")).size(), user_->canvas().grab().size());
  QVERIFY(!picture(save("export-plots", "plots.png")).allGray());
  QVERIFY(save("export-plots", "plots.pdf").starts_with("%PDF"));
  QVERIFY(save("export-history", "history.csv").find("\n100,") != std::string::npos);
  save("export-recipe", "recipe.json");
  user_->menu("copy-methods");
  QVERIFY(QApplication::clipboard()->text().contains("lambda = 12.5"));

  user_->choose("method", "tgv");
  user_->menu("load-recipe");
  user_->give_path(folder_ / "recipe.json");
  user_->settle();
  QCOMPARE(document().recipe().method, "fgp-tv");
  QCOMPARE(user_->text("lambda-field"), "12.5");
}

void WindowTest::copies_a_command_that_gives_the_same_file() {
  open_blocks({.sizes = {1, 2, 4, 30, 36}, .dtype = DType::uint16}, "it's $a;b.tif");
  user_->menu("change-options");
  user_->type("open-spacing", "1,1,2.5");
  user_->type("open-crop", "3:33");
  user_->click("dialog-accept");
  user_->settle();
  user_->run();
  user_->menu("use-as-input");
  user_->settle();
  user_->choose("method", "tgv");
  user_->type("lambda-field", "3 / 5");
  user_->run();
  user_->menu("export");
  user_->type("export-path", QString::fromStdString(folder_ / "from_window.tif"));
  user_->click("dialog-accept");
  user_->settle();

  user_->menu("copy-command");
  qputenv("PATH", QCoreApplication::applicationDirPath().toLocal8Bit() + ":" + qgetenv("PATH"));
  QCOMPARE(QProcess::execute("sh", {"-ec", QApplication::clipboard()->text()}), 0);
  QCOMPARE(values_in(folder_ / "it's $a;b_denoised.tif"), values_in(folder_ / "from_window.tif"));
}

void WindowTest::copies_python_that_gives_the_same_values() {
  const QString python = QUELL_MODULE_PYTHON;
  if (python.isEmpty()) QSKIP("The Python module was not built.");
  open_blocks({.sizes = {1, 2, 4, 30, 36}, .dtype = DType::uint16, .spacing = {1, 1, 2.5}},
              "in.tif");
  user_->run();
  user_->menu("use-as-input");
  user_->settle();
  user_->choose("method", "ndf");
  user_->type("lambda-field", "3 / 5");
  user_->run();
  user_->menu("export");
  user_->type("export-path", QString::fromStdString(folder_ / "out.tif"));
  user_->click("dialog-accept");
  user_->settle();

  user_->menu("copy-python");
  const QString script =
      "import sys, tifffile\nimage, wanted = map(tifffile.imread, sys.argv[1:])\n" +
      QApplication::clipboard()->text() +
      "assert result.dtype == wanted.dtype and (result == wanted).all()\n";
  qputenv("PYTHONPATH", QCoreApplication::applicationDirPath().toLocal8Bit() + "/../python");
  QCOMPARE(QProcess::execute(python, {"-Bc", script, QString::fromStdString(folder_ / "in.tif"),
                                      QString::fromStdString(folder_ / "out.tif")}),
           0);
}

void WindowTest::reopens_a_project() {
  open_blocks({.sizes = {1, 1, 6, 30, 30}});
  user_->choose("method", "tgv");
  user_->run();
  user_->click("three-planes-tool");
  user_->wheel(user_->point_of(5, 5), 2);
  const ViewState left = view();
  const double value = value_at(document().solved(), left.cursor);
  QVERIFY(!user_->window.close());
  user_->answer("Save Project");
  user_->give_path(folder_ / "day");
  QVERIFY(!user_->window.isVisible());

  start(false);
  user_->open(folder_ / "day.quell");
  QVERIFY(view() == left);
  QCOMPARE(document().shown_run()->report.recipe.method, "tgv");
  QCOMPARE(value_at(document().solved(), left.cursor), value);
  QVERIFY(user_->window.close());
}

void WindowTest::asks_before_opening_another_file_mid_run() {
  const std::string other = folder_.write("other.tif", noisy_blocks({.sizes = {1, 3, 4, 20, 20}}));
  open_blocks({.sizes = {1, 1, 1, 300, 300}});
  start_endless_run();
  for (const char* answer : {"Cancel", "Discard"}) {
    QVERIFY(document().solving());
    user_->menu("open");
    user_->give_path(other);
    user_->answer(answer);
  }
  user_->settle();
  QCOMPARE(document().input()->origin->path, other);
  QCOMPARE(user_->text("iterations-field"), "100");
  QVERIFY(document().runs().all().empty());
}

void WindowTest::asks_before_closing_mid_run() {
  open_blocks({.sizes = {1, 1, 1, 300, 300}});
  start_endless_run();
  user_->menu("close");
  user_->answer("Cancel");
  QVERIFY(user_->window.isVisible() && document().solving());
  user_->menu("close");
  user_->answer("Discard");
  QVERIFY(!user_->window.isVisible());
}

void WindowTest::remembers_layout_and_settings() {
  start(true);
  open_blocks({.sizes = {1, 1, 1, 20, 20}});
  user_->choose("method", "tgv");
  user_->choose("device", "GPU 0");
  user_->menu("theme-dark");
  user_->find("runs-dock").close();
  QVERIFY(user_->window.close());

  QApplication::setPalette(QPalette(Qt::white));
  start(true, true);
  QCOMPARE(document().recipe().method, "tgv");
  QCOMPARE(document().device(), "gpu:0");
  QVERIFY(user_->window.palette().window().color().lightness() < 80);
  QVERIFY(!user_->sees("runs-dock"));
  user_->menu("reset-layout");
  QVERIFY(user_->sees("runs-dock"));

  start(false, true);
  QCOMPARE(document().device(), "auto");
}

}  // namespace quell::ui
