#include <QSlider>
#include <QSpinBox>

#include "ui/common/widgets.h"
#include "ui/view/pages.h"

namespace quell::ui {
namespace {

struct SliderAxis {
  const char* label;
  Index Position::* index;
  Index Shape::* length;
  /// Channels are counted from 1, and coordinates from 0 as in --crop.
  int first = 0;
  /// The plane that it cuts through, for a spatial axis.
  std::optional<Plane> plane;
};

QWidget* make_slider(Session& session, const SliderAxis& axis) {
  auto* slider = named<QSlider>(QString("position-") + axis.label, Qt::Horizontal);
  auto* number = new QSpinBox;
  slider->setAccessibleName(axis.label);
  number->setAccessibleName(axis.label);
  number->setKeyboardTracking(false);
  auto* row = new QWidget;
  row->setLayout(row_of({new QLabel(axis.label), slider, number}, 1));

  const auto move = [&session, axis](int value) {
    session.change_view([&](ViewState& view) { view.cursor.*axis.index = value - axis.first; });
  };
  QObject::connect(slider, &QSlider::valueChanged, move);
  QObject::connect(number, &QSpinBox::valueChanged, move);
  session.watch({Change::input, Change::view}, [=, &document = session.document()] {
    if (!document.input()) return;
    const ViewState& view = document.view();
    const int length = document.input()->sizes().*axis.length;
    const Plane plane = main_plane(view);
    row->setVisible(length > 1 && axis.plane.value_or(plane) == plane);
    const auto show = [&](auto* control) {
      const QSignalBlocker quiet(control);
      control->setRange(axis.first, axis.first + length - 1);
      control->setValue(axis.first + view.cursor.*axis.index);
    };
    show(slider);
    show(number);
  });
  return row;
}

}  // namespace

QWidget* make_position_sliders(Session& session) {
  auto* sliders = new QWidget;
  auto* layout = new QHBoxLayout(sliders);
  layout->setContentsMargins(6, 2, 6, 2);
  layout->setSpacing(18);
  for (const SliderAxis& axis :
       {SliderAxis{"Z", &Position::z, &Shape::z, 0, Plane::xy},
        SliderAxis{"Y", &Position::y, &Shape::y, 0, Plane::xz},
        SliderAxis{"X", &Position::x, &Shape::x, 0, Plane::zy},
        SliderAxis{"T", &Position::t, &Shape::t}, SliderAxis{"C", &Position::c, &Shape::c, 1}}) {
    layout->addWidget(make_slider(session, axis), axis.first == 0 ? 3 : 1);
  }
  return sliders;
}

}  // namespace quell::ui
