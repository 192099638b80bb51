#include "ui/common/widgets.h"

#include <QDialogButtonBox>
#include <QHeaderView>
#include <QPainter>
#include <QScrollArea>
#include <QScrollBar>

#include "ui/common/icons.h"
#include "ui/common/text.h"
#include "ui/jobs/wording.h"

namespace quell::ui {
namespace {

class FoldTitle : public QAbstractButton {
 public:
  QSize sizeHint() const override { return {0, fontMetrics().height() + 8}; }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    const int side = fontMetrics().height();
    quell::ui::icon(isChecked() ? "down" : "right")
        .paint(&painter, {-2, (height() - side) / 2, side, side}, Qt::AlignCenter,
               isEnabled() ? QIcon::Normal : QIcon::Disabled);
    painter.setPen((hasFocus() ? palette().link() : palette().windowText()).color());
    QRect words;
    painter.drawText(rect().adjusted(side + 2, 0, 0, 0), Qt::AlignVCenter, text(), &words);
    painter.fillRect(words.right() + 8, height() / 2, width(), 1, palette().mid());
  }
};

class UpAndDown : public QScrollArea {
 public:
  QSize minimumSizeHint() const override {
    return {widget()->minimumSizeHint().width() + verticalScrollBar()->sizeHint().width(),
            QScrollArea::minimumSizeHint().height()};
  }
};

}  // namespace

QLabel* plain_label(const QString& name, const QString& text) {
  auto* label = named<QLabel>(name);
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setWordWrap(true);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  // A long file name must not widen its panel.
  label->setMinimumWidth(1);
  return label;
}

QLabel* hint_label(const QString& name, const QString& text) {
  QLabel* label = plain_label(name, text);
  label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

QLabel* problem_label(const QString& name) {
  QLabel* label = plain_label(name);
  label->setForegroundRole(QPalette::BrightText);
  label->hide();
  return label;
}

QLabel* heading(const QString& text) {
  QLabel* label = plain_label("", text);
  QFont bold;
  bold.setBold(true);
  label->setFont(bold);
  return label;
}

QPlainTextEdit* text_box(const QString& name) {
  auto* box = named<QPlainTextEdit>(name);
  box->setReadOnly(true);
  box->setFrameShape(QFrame::NoFrame);
  box->viewport()->setAutoFillBackground(false);
  box->viewport()->setBackgroundRole(QPalette::Window);
  box->document()->setDocumentMargin(0);
  return box;
}

QTimer* update_timer(QWidget* widget, int milliseconds) {
  auto* const timer = new QTimer(widget);
  timer->setSingleShot(true);
  timer->setInterval(milliseconds);
  QObject::connect(timer, &QTimer::timeout, widget, qOverload<>(&QWidget::update));
  return timer;
}

void tint(QWidget* widget, const QColor& colour) {
  QPalette tinted;
  tinted.setColor(QPalette::Window, colour);
  widget->setPalette(tinted);
  widget->setAutoFillBackground(true);
}

void say(QLabel* label, const QString& text) {
  label->setText(text);
  label->setVisible(!text.isEmpty());
}

QComboBox* narrow_choice(const QString& name, const QString& spoken_name) {
  auto* choice = named<QComboBox>(name);
  choice->setAccessibleName(spoken_name);
  choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  choice->setMinimumContentsLength(6);
  return choice;
}

QComboBox* sample_type_choice(const QString& name) {
  QComboBox* choice = narrow_choice(name, "Type");
  for (int type = 0; type <= static_cast<int>(DType::float64); ++type) {
    choice->addItem(qt(name_of(static_cast<DType>(type))));
  }
  return choice;
}

QComboBox* output_type_choice(const QString& name) {
  QComboBox* choice = sample_type_choice(name);
  choice->insertItem(0, "Automatic");
  choice->setCurrentIndex(0);
  choice->setToolTip("Automatic keeps the input's type, unless rounding would do harm");
  return choice;
}

QComboBox* format_choice(const QString& name) {
  QComboBox* choice = narrow_choice(name, "Format");
  for (const Format& format : writable_formats())
    choice->addItem(qt(format.name),
                    format.extensions.empty() ? "/" : qt(format.extensions.front()));
  return choice;
}

QPushButton* button_for(QAction* action, const QString& text) {
  auto* button = named<QPushButton>(action->objectName() + "-button", text);
  button->setToolTip(action->toolTip());
  button->setEnabled(action->isEnabled());
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
  QObject::connect(action, &QAction::enabledChanged, button, &QPushButton::setEnabled);
  return button;
}

QToolButton* icon_button(const QString& name, const QString& drawing, const QString& tip) {
  auto* button = named<QToolButton>(name);
  button->setIcon(icon(drawing));
  button->setToolTip(tip);
  button->setAccessibleName(tip);
  button->setAutoRaise(true);
  return button;
}

QToolButton* icon_button(QAction* action) {
  auto* button = named<QToolButton>(action->objectName() + "-button");
  button->setDefaultAction(action);
  button->setIconSize({20, 20});
  button->setAutoRaise(true);
  return button;
}

QWidget* scrolling(QWidget* contents) {
  auto* area = new UpAndDown;
  area->setWidget(contents);
  area->setWidgetResizable(true);
  area->setFrameShape(QFrame::NoFrame);
  area->setFocusPolicy(Qt::NoFocus);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  return area;
}

QHBoxLayout* row_of(std::initializer_list<QWidget*> widgets, int stretching) {
  auto* row = new QHBoxLayout;
  row->setContentsMargins({});
  for (QWidget* widget : widgets) {
    if (widget == nullptr) {
      row->addStretch(1);
    } else {
      row->addWidget(widget, row->count() == stretching ? 1 : 0);
    }
  }
  return row;
}

QTableWidget* plain_table(const QString& name, const QStringList& headings) {
  auto* table = named<QTableWidget>(name, 0, headings.size());
  table->setHorizontalHeaderLabels(headings);
  table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  table->horizontalHeader()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
  table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
  table->verticalHeader()->hide();
  table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 6);
  table->setEditTriggers(QAbstractItemView::NoEditTriggers);
  table->setShowGrid(false);
  table->setWordWrap(false);
  return table;
}

void fill_table(QTableWidget* table, const QList<QStringList>& rows) {
  table->clearContents();
  table->setRowCount(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    for (int column = 0; column < rows[row].size(); ++column) {
      table->setItem(row, column, new QTableWidgetItem(rows[row][column]));
    }
  }
}

Fold::Fold(const QString& name, const QString& title)
    : toggle_(named<FoldTitle>(name + "-toggle")), body_(new QVBoxLayout) {
  setObjectName(name);
  toggle_->setText(title);
  toggle_->setCheckable(true);
  toggle_->setFocusPolicy(Qt::TabFocus);
  auto* contents = new QWidget;
  contents->setLayout(body_);
  body_->setContentsMargins({});
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(2);
  layout->addWidget(toggle_);
  layout->addWidget(contents);
  contents->hide();
  connect(toggle_, &QAbstractButton::toggled, contents, &QWidget::setVisible);
}

FormDialog::FormDialog(QWidget* parent, const QString& title, QString verb)
    : QDialog(parent),
      form_(new QFormLayout),
      problem_(problem_label("dialog-problem")),
      verb_(std::move(verb)) {
  setWindowTitle(title);
  setAttribute(Qt::WA_DeleteOnClose);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(form_);
  problem_->setParent(this);
  layout->addStrut(fontMetrics().averageCharWidth() * 80);
  layout->setSizeConstraint(QLayout::SetFixedSize);
}

void FormDialog::open() {
  // The buttons come last, so that the focus starts in the form.
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  buttons->button(QDialogButtonBox::Ok)->setText(verb_);
  buttons->button(QDialogButtonBox::Ok)->setObjectName("dialog-accept");
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  layout()->addWidget(buttons);
  QDialog::open();
  if (focusWidget() == nullptr) focusNextChild();
}

void FormDialog::accept() {
  try {
    apply();
    QDialog::accept();
  } catch (const std::exception& error) {
    show_problem(error);
  }
}

void FormDialog::show_problem(const std::exception& error) {
  if (form_->indexOf(problem_) >= 0) delete form_->takeRow(problem_).fieldItem;
  const auto* names = dynamic_cast<const NamesSettings*>(&error);
  const QString at_fault = names != nullptr ? qt(label_of(names->flag())) : QString();
  int row = -1;
  for (int i = 0; i < form_->rowCount(); ++i) {
    const QLayoutItem* label = form_->itemAt(i, QFormLayout::LabelRole);
    if (label != nullptr && label->widget()->property("text") == at_fault) row = i + 1;
  }
  form_->insertRow(row, problem_);
  say(problem_, qt(message_of(error)));
}

}  // namespace quell::ui
