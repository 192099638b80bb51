#include "ui/panels/parameter_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QScrollArea>

#include "ui/common/text.h"
#include "ui/panels/number_row.h"

namespace quell::ui {
namespace {

std::vector<Value> values_of(const Recipe& recipe, const std::string& flag) {
  const auto found = recipe.parameters.find(flag);
  return found == recipe.parameters.end() ? std::vector<Value>() : found->second;
}

}  // namespace

ParameterForm::ParameterForm(Session& session, QAction* auto_lambda)
    : session_(session),
      document_(session.document()),
      auto_lambda_(auto_lambda),
      fixed_(new QVBoxLayout),
      scrolling_(new QVBoxLayout),
      below_(new QVBoxLayout) {
  auto* rest = new QWidget;
  auto* column = new QVBoxLayout(rest);
  column->setContentsMargins({});
  column->addLayout(scrolling_);
  column->addLayout(below_);
  column->addStretch();
  auto* scroller = new QScrollArea;
  scroller->setWidget(rest);
  scroller->setWidgetResizable(true);
  scroller->setFrameShape(QFrame::NoFrame);
  scroller->setFocusPolicy(Qt::NoFocus);
  scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addLayout(fixed_);
  layout->addWidget(scroller, 1);
  session.watch({Change::settings, Change::input}, [this] { refresh(); });
}

void ParameterForm::add_to_scrolling_part(QWidget* widget) { below_->addWidget(widget); }

void ParameterForm::refresh() {
  const Recipe& recipe = document_.recipe();
  if (recipe.method != method_) rebuild(method_named(recipe.method));
  const bool resolvable = document_.input() && document_.problem().empty();
  const Recipe resolved = resolvable ? resolve(document_.order().job()) : recipe;
  for (const Refresh& refresh_control : refreshes_) refresh_control(resolved);
}

void ParameterForm::rebuild(const Method& method) {
  method_ = method.id;
  refreshes_.clear();
  for (QVBoxLayout* layout : {fixed_, scrolling_}) {
    while (layout->count() > 0) delete layout->itemAt(0)->widget();
  }
  for (const Parameter& parameter : method.parameters) {
    const bool is_fixed = parameter.flag == "lambda" || parameter.flag == "iterations";
    (is_fixed ? fixed_ : scrolling_)->addWidget(make_control(parameter));
  }
  fixed_->addWidget(make_stopping_rule(
      {.flag = "epsilon",
       .label = "Epsilon",
       .help =
           "Stops early, once an iteration changes the image by less than this share. Try 1e-4.",
       .default_rule = "off, so that every iteration is run"},
      &Recipe::epsilon, [] { return 1e-4; }));
  if (!method.has_gap) return;
  scrolling_->addWidget(make_stopping_rule(
      {.flag = "max-error",
       .label = "Largest error",
       .help =
           "Stops early, once the RMS distance to the exact solution is proved to be below this.",
       .unit = "intensity",
       .default_rule = "off"},
      &Recipe::max_error,
      [this] { return document_.input() ? document_.input()->survey.front().sigma / 50 : 0; }));
}

QWidget* ParameterForm::make_control(const Parameter& parameter) {
  const std::string flag = parameter.flag;
  const auto set = [this, flag](const Value& value) {
    session_.change_recipe([&](Recipe& recipe) { recipe.set(flag, value); });
  };
  if (parameter.kind == Parameter::Kind::toggle) {
    auto* box = named<QCheckBox>(qt(flag) + "-switch", qt(parameter.label));
    box->setToolTip(help_for(parameter));
    connect(box, &QCheckBox::clicked, [set](bool on) { set(on); });
    refreshes_.emplace_back([box, flag](const Recipe& resolved) {
      const auto values = values_of(resolved, flag);
      box->setChecked(!values.empty() && values.front() == Value(true));
    });
    return box;
  }
  if (parameter.kind != Parameter::Kind::choice) return make_number(parameter);

  auto* choices = named<QComboBox>(qt(flag) + "-choice");
  choices->setAccessibleName(qt(parameter.label));
  for (const std::string& choice : parameter.choices) choices->addItem(qt(choice));
  connect(choices, &QComboBox::textActivated,
          [set](const QString& text) { set(text.toStdString()); });
  refreshes_.emplace_back([choices, flag](const Recipe& resolved) {
    choices->setCurrentIndex(std::max(0, choices->findText(text_of(values_of(resolved, flag)))));
  });
  auto* row = new QWidget;
  row->setLayout(row_of({new QLabel(qt(parameter.label)), choices}, 0));
  row->setToolTip(help_for(parameter));
  return row;
}

QWidget* ParameterForm::make_number(const Parameter& parameter) {
  const std::string flag = parameter.flag;
  auto* row = new NumberRow(parameter, false, [this, flag](const std::vector<Value>& values) {
    Recipe recipe = document_.recipe();
    recipe.parameters.erase(flag);
    if (!values.empty()) recipe.parameters[flag] = values;
    document_.set_recipe(recipe);
  });
  if (flag == "lambda") row->add_beside_field(button_for(auto_lambda_, "Auto"));
  refreshes_.emplace_back([this, row, flag](const Recipe& resolved) {
    row->show_values(values_of(resolved, flag),
                     document_.input() ? document_.order().defaults_of(flag) : std::vector<Value>(),
                     document_.recipe().parameters.contains(flag));
  });
  return row;
}

QWidget* ParameterForm::make_stopping_rule(const Parameter& parameter, double Recipe::* setting,
                                           std::function<double()> middle) {
  auto* row = new NumberRow(parameter, true, [this, setting](const std::vector<Value>& values) {
    if (values.size() > 1) throw UsageError("Give one value, which serves every channel.");
    Recipe recipe = document_.recipe();
    recipe.*setting = values.empty() ? 0 : std::get<double>(values.front());
    document_.set_recipe(recipe);
  });
  refreshes_.emplace_back([row, setting, middle = std::move(middle)](const Recipe& resolved) {
    row->show_values({resolved.*setting}, {middle()}, resolved.*setting != 0);
  });
  return row;
}

}  // namespace quell::ui
