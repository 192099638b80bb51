#include "ui/window/theme.h"

#include <QApplication>
#include <QPalette>
#include <QProxyStyle>
#include <QStyleOption>

namespace quell::ui {
namespace {

class PlainFusion : public QProxyStyle {
 public:
  PlainFusion() : QProxyStyle("Fusion") {}

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* data) const override {
    return hint == SH_DialogButtonBox_ButtonsHaveIcons
               ? 0
               : QProxyStyle::styleHint(hint, option, widget, data);
  }

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    const auto* box = qstyleoption_cast<const QStyleOptionButton*>(option);
    if (box == nullptr || (element != PE_IndicatorCheckBox && element != PE_IndicatorRadioButton)) {
      return QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
    // Fusion outlines these in a darkened window colour, which is lost on a dark window.
    QStyleOptionButton outlined = *box;
    outlined.palette.setColor(QPalette::Window, QColor(0xc8c8c8));
    QProxyStyle::drawPrimitive(element, &outlined, painter, widget);
  }
};

struct ThemeColours {
  QColor window, base, button, text, quiet_text, disabled_text;
};

QPalette palette_of(const ThemeColours& colours) {
  QPalette palette(colours.button, colours.window);
  palette.setColor(QPalette::Base, colours.base);
  palette.setColor(QPalette::AlternateBase, colours.window);
  palette.setColor(QPalette::PlaceholderText, colours.quiet_text);
  palette.setColor(QPalette::Highlight, QColor(0x2f74c0));
  palette.setColor(QPalette::HighlightedText, Qt::white);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
    palette.setColor(role, colours.text);
    palette.setColor(QPalette::Disabled, role, colours.disabled_text);
  }
  palette.setColor(QPalette::Disabled, QPalette::Highlight, colours.disabled_text);
  palette.setColor(QPalette::Disabled, QPalette::Light, colours.window);
  return palette;
}

}  // namespace

void apply_style() { QApplication::setStyle(new PlainFusion); }

void apply_theme(const QString& name) {
  const ThemeColours light{0xf1f2f4, 0xffffff, 0xf1f2f4, 0x1c1e21, 0x666b73, 0xa3a7ad};
  const ThemeColours dark{0x2e3035, 0x222327, 0x41444b, 0xe6e7e9, 0xa2a6ad, 0x73767d};
  QApplication::setPalette(name == "light"  ? palette_of(light)
                           : name == "dark" ? palette_of(dark)
                                            : QPalette());
}

}  // namespace quell::ui
