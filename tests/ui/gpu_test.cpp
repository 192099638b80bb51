// The window on a real GPU. It needs no display, and is skipped without a GPU:
//
//   QT_QPA_PLATFORM=offscreen QUELL_TEST_FILES=a.tif:b.nii.gz QUELL_TEST_SCREENSHOTS=folder
//       build/bin/window_tests runs_on_a_real_gpu
//
// Both variables are optional. Without files it takes the built-in phantom.

#include <QDir>
#include <QTabWidget>
#include <QTableWidget>

#include "app/devices.h"
#include "tests/ui/window_test.h"

namespace quell::ui {

void WindowTest::runs_on_a_real_gpu() {
  const auto devices = built_in_devices();
  if (devices->gpus().gpus.empty()) QSKIP(devices->gpus().why_none.c_str());
  const QString pictures = qEnvironmentVariable("QUELL_TEST_SCREENSHOTS");
  const auto photograph = [&](const QString& name) {
    return pictures.isEmpty() ||
           (QDir().mkpath(pictures) && user_->window.grab().save(pictures + "/" + name + ".png"));
  };

  int number = 0;
  for (const QString& path : qEnvironmentVariable("QUELL_TEST_FILES").split(':')) {
    user_.reset();
    user_ = std::make_unique<Driver>(devices);
    user_->window.resize(1560, 980);
    user_->menu("reset-layout");
    if (path.isEmpty()) {
      user_->click("sample-shepp-logan");
    } else {
      user_->open(QDir().absoluteFilePath(path).toStdString());
    }
    user_->settle();
    QVERIFY2(document().input(), qPrintable(path + ": " + user_->text("banner-text")));
    user_->choose("device", "GPU");
    user_->settle();
    QVERIFY2(!document().solved().empty(), document().preview_failure().c_str());
    user_->run();
    QVERIFY2(document().shown_run(), qPrintable(user_->text("banner-text")));
    QVERIFY(document().shown_run()->device.starts_with("gpu"));
    QVERIFY(photograph(QString("%1-run").arg(++number)));

    user_->menu("compare-devices");
    user_->settle();
    QVERIFY2(document().verdict(), qPrintable(user_->text("banner-text")));
    QVERIFY(photograph(QString("%1-cpu-against-gpu").arg(number)));
    qInfo("%s: %s Speed-up %.1f.", document().input()->name.c_str(),
          document().verdict()->sentence.c_str(), document().verdict()->speed_up);
    QVERIFY(document().verdict()->agrees);
  }

  user_->find<QTabWidget>("analysis").setCurrentWidget(&user_->find("devices-panel"));
  user_->click("self-test");
  user_->settle();
  QVERIFY(photograph("self-test"));
  const int count = user_->find<QTableWidget>("self-test-results").rowCount();
  QCOMPARE(user_->text("self-test-outcome"), QString("%1 of %1 passed").arg(count));
}

}  // namespace quell::ui
