#pragma once

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QDialog>
#include <QFormLayout>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTableWidget>
#include <QTimer>
#include <QToolButton>
#include <functional>

// Small parts that many panels are made of.
namespace quell::ui {

/// Names are how tests find a widget.
template <class Widget, class... Arguments>
Widget* named(const QString& name, Arguments&&... arguments) {
  auto* widget = new Widget(std::forward<Arguments>(arguments)...);
  widget->setObjectName(name);
  return widget;
}

/// Wraps, can be copied from, and never reads its text as HTML.
QLabel* plain_label(const QString& name, const QString& text = {});
/// The same in a quieter colour.
QLabel* hint_label(const QString& name, const QString& text = {});
/// The same in red.
QLabel* problem_label(const QString& name);
/// In bold, over a group of controls.
QLabel* heading(const QString& text);
/// For text of any length, which scrolls where a label would stretch the window.
QPlainTextEdit* text_box(const QString& name);
/// Translucent, so that they suit a light theme and a dark one.
constexpr QColor kErrorTint(224, 72, 64, 70), kWarningTint(240, 180, 30, 70),
    kGoodTint(42, 168, 118, 60), kPlainTint(128, 140, 160, 34);
/// Repaints the widget that long after each start().
QTimer* update_timer(QWidget* widget, int milliseconds);
/// Lays the colour over the widget's background.
void tint(QWidget* widget, const QColor& colour);
/// Hides the label while there is nothing to say.
void say(QLabel* label, const QString& text);

/// Takes the width that it is given, however long its entries are.
QComboBox* narrow_choice(const QString& name, const QString& spoken_name);
QComboBox* sample_type_choice(const QString& name);
/// The same with "Automatic" first.
QComboBox* output_type_choice(const QString& name);
/// Each entry's data is its ending.
QComboBox* format_choice(const QString& name);
/// Triggers `action`, and is enabled when that is.
QPushButton* button_for(QAction* action, const QString& text);
/// Flat, with one of icon()'s drawings.
QToolButton* icon_button(const QString& name, const QString& drawing, const QString& tip);
/// The same for an action that has an icon.
QToolButton* icon_button(QAction* action);
/// Scrolls `contents` up and down where it is too tall, and never sideways.
QWidget* scrolling(QWidget* contents);
/// Side by side, with the one at `stretching` taking the spare room; null is an empty stretch.
QHBoxLayout* row_of(std::initializer_list<QWidget*> widgets, int stretching = -1);

/// Read-only, with columns of equal width.
QTableWidget* plain_table(const QString& name, const QStringList& headings);
void fill_table(QTableWidget* table, const QList<QStringList>& rows);

/// A section that a click on its title opens and closes. That button is named NAME-toggle.
class Fold : public QWidget {
 public:
  Fold(const QString& name, const QString& title);

  QVBoxLayout* body() const { return body_; }
  bool is_open() const { return toggle_->isChecked(); }
  void set_open(bool open) { toggle_->setChecked(open); }

 private:
  QAbstractButton* toggle_;
  QVBoxLayout* body_;
};

/// A form with a line for problems and two buttons. It deletes itself when closed.
class FormDialog : public QDialog {
 public:
  FormDialog(QWidget* parent, const QString& title, QString verb);

  void open() final;
  void accept() final;

 protected:
  /// Throws, with a sentence for the user, to keep the dialog open.
  virtual void apply() = 0;
  /// Under the field that it names, or else under them all.
  void show_problem(const std::exception& error);

  QFormLayout* form_;
  QLabel* problem_;

 private:
  QString verb_;
};

}  // namespace quell::ui
