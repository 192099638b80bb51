#include "ui/common/text.h"

#include <QStringList>
#include <cmath>

namespace quell::ui {

QString figure(double value, int digits) {
  if (std::isnan(value)) return "–";
  if (std::isinf(value)) return value > 0 ? "∞" : "-∞";
  const bool is_long = std::abs(value) >= std::pow(10, digits) - 0.5 && std::abs(value) < 1e9;
  return is_long ? QString::number(value, 'f', 0) : QString::number(value, 'g', digits);
}

QString duration(double seconds) {
  if (seconds < 0.995) return figure(seconds * 1000, 2) + " ms";
  if (seconds < 90) return figure(seconds, 2) + " s";
  const long whole_seconds = std::lround(seconds);
  return QString("%1 min %2 s").arg(whole_seconds / 60).arg(whole_seconds % 60);
}

QString text_of(const std::vector<Value>& values) {
  QStringList texts;
  for (const Value& value : values) {
    const double* number = std::get_if<double>(&value);
    texts << (number != nullptr ? figure(*number) : qt(to_text(value)));
  }
  return !texts.empty() && texts.count(texts.front()) == texts.size() ? texts.front()
                                                                      : texts.join(" / ");
}

QString length_unit(const ImageInfo& info) {
  return !info.spacing[0] ? "px" : info.unit.empty() ? "units" : qt(info.unit);
}

QString as_tip(const QString& plain) {
  return "<p>" + plain.toHtmlEscaped().replace('\n', "<br>") + "</p>";
}

QString title_of(const Run& run) {
  return QString("Run %1: %2, %3")
      .arg(QString::number(run.id), qt(run.report.recipe.method), qt(run.device).left(3).toUpper());
}

QColor colour_of(const Run& run) {
  constexpr std::array<QRgb, 8> kColours{0x2f86d6, 0xe8862a, 0x2aa876, 0xd9534f,
                                         0x9b72d0, 0x22aebd, 0xd667ae, 0xa39a22};
  return kColours[(run.id - 1) % kColours.size()];
}

QString before_title(const Document& document) {
  const int before = document.shown().before;
  const Run* run = document.runs().find(before);
  if (run != nullptr && run->result) return title_of(*run);
  return before == kReference ? "Reference" : "Input";
}

QString after_title(const Document& document) {
  if (const Run* run = document.shown_run()) return title_of(*run);
  if (const auto& live = document.live()) {
    return live->iteration == 0
               ? "Running…"
               : QString("Running: iteration %1 of %2").arg(live->iteration).arg(live->iterations);
  }
  if (document.previewing()) return "Preview, updating…";
  if (document.solved().empty()) return "Input (no preview)";
  return document.preview_stopped() ? "Preview, stopped: out of date" : "Preview (approximate)";
}

}  // namespace quell::ui
