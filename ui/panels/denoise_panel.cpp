#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/panels/panels.h"
#include "ui/panels/parameter_form.h"

namespace quell::ui {
namespace {

QComboBox* make_method_choice(Session& session) {
  auto* choice = narrow_choice("method", "Method");
  for (const Method& method : methods()) {
    choice->addItem(qt(method.id) + " – " + qt(method.name), qt(method.id));
    choice->setItemData(choice->count() - 1, as_tip(qt(method.summary)), Qt::ToolTipRole);
  }
  choice->setMaxVisibleItems(choice->count());
  QObject::connect(choice, &QComboBox::activated, [&session, choice] {
    session.attempt(
        [&] { session.document().set_method(choice->currentData().toString().toStdString()); });
  });
  session.watch({Change::settings}, [&document = session.document(), choice] {
    const Method& method = method_named(document.recipe().method);
    choice->setCurrentIndex(choice->findData(qt(method.id)));
    choice->setToolTip(as_tip(qt(method.name + "\n\n" + method.citation)));
  });
  return choice;
}

QComboBox* make_device_choice(Session& session) {
  Document& document = session.document();
  auto* choice = narrow_choice("device", "Device");
  QObject::connect(choice, &QComboBox::activated, [&document, choice] {
    document.set_device(choice->currentData().toString().toStdString());
  });
  session.watch({Change::devices}, [&document, choice] {
    const auto& found = document.device_status().gpus();
    choice->clear();
    choice->addItem(!found                ? "Automatic"
                    : found->gpus.empty() ? "Automatic (CPU)"
                                          : "Automatic (GPU)",
                    "auto");
    choice->addItem("CPU", "cpu");
    if (!found) return;
    choice->setToolTip(found->gpus.empty() ? as_tip(qt(found->why_none)) : "");
    for (const GpuInfo& gpu : found->gpus) {
      choice->addItem(QString("GPU %1: %2").arg(gpu.index).arg(qt(gpu.name)),
                      QString("gpu:%1").arg(gpu.index));
    }
    // The GPU that was chosen last time may be gone.
    if (choice->findData(qt(document.device())) < 0) document.set_device("auto");
  });
  session.watch({Change::devices, Change::settings}, [&document, choice] {
    choice->setCurrentIndex(std::max(0, choice->findData(qt(document.device()))));
  });
  return choice;
}

QWidget* make_guide_row(Session& session, const Actions& actions) {
  auto* name = named<QLineEdit>("guide-name");
  name->setReadOnly(true);
  name->setPlaceholderText("none");
  auto* row = new QWidget;
  row->setLayout(row_of({new QLabel("Guide"), name, button_for(actions.open_guide, "Choose…")}, 1));
  session.watch({Change::settings}, [&document = session.document(), name, row] {
    row->setVisible(method_named(document.recipe().method).needs_guide);
    name->setText(document.guide() ? qt(document.guide()->name) : "");
    name->setCursorPosition(0);
    name->setToolTip(document.guide() ? as_tip(qt(document.guide()->origin->path)) : "");
  });
  return row;
}

QCheckBox* make_slicewise_switch(Session& session) {
  auto* box = named<QCheckBox>("slicewise-switch", "Slice by slice");
  box->setToolTip(as_tip("Smooths within each XY slice, and not along Z.\n\nFlag: --slicewise"));
  QObject::connect(box, &QCheckBox::clicked, [&session](bool on) {
    session.change_recipe([&](Recipe& recipe) { recipe.slicewise = on; });
  });
  session.watch({Change::settings}, [&document = session.document(), box] {
    box->setVisible(document.input() && document.input()->sizes().z > 1);
    box->setChecked(document.recipe().slicewise);
  });
  return box;
}

QWidget* make_noise_row(Session& session) {
  QComboBox* model = narrow_choice("noise-model", "Noise");
  for (const std::string& name : noise_model_names()) model->addItem(qt(name));
  model->setToolTip(
      as_tip("gaussian: the same everywhere.\npoisson: photon counts, as in fluorescence, where "
             "bright parts are noisier.\nrician: magnitude MRI.\n\nFlag: --noise"));
  auto* despeckle = named<QCheckBox>("despeckle-switch", "Despeckle");
  despeckle->setToolTip(
      as_tip("Replaces hot pixels and zingers before the solve.\n\nFlag: --despeckle"));
  const auto show = [&document = session.document(), model, despeckle] {
    model->setCurrentText(qt(name_of(document.recipe().noise.model)));
    despeckle->setChecked(document.recipe().noise.despeckle);
  };
  QObject::connect(model, &QComboBox::textActivated, [&session, show](const QString& name) {
    session.change_recipe([&](Recipe& recipe) {
      recipe.noise = {.model = noise_model_named(name.toStdString()),
                      .region = recipe.noise.region,
                      .despeckle = recipe.noise.despeckle};
    });
    // The image may have refused the model.
    show();
  });
  QObject::connect(despeckle, &QCheckBox::clicked, [&session](bool on) {
    session.change_recipe([on](Recipe& recipe) { recipe.noise.despeckle = on; });
  });
  session.watch({Change::settings}, show);
  auto* row = new QWidget;
  row->setLayout(row_of({new QLabel("Noise"), model, despeckle}, 1));
  return row;
}

}  // namespace

QWidget* make_denoise_panel(Session& session, const Actions& actions) {
  QLabel* summary = hint_label("method-summary");
  QLabel* problem = problem_label("settings-problem");
  auto* form = new ParameterForm(session, actions.auto_lambda);
  form->add_to_scrolling_part(make_slicewise_switch(session));

  auto* preview = named<QCheckBox>("preview-switch", "Live preview");
  preview->setToolTip(actions.preview->toolTip());
  QObject::connect(preview, &QCheckBox::clicked, actions.preview, &QAction::trigger);
  QPushButton* run = button_for(actions.run, "Run");
  QFont bold = run->font();
  bold.setBold(true);
  run->setFont(bold);
  run->setMinimumHeight(run->sizeHint().height() * 4 / 3);
  QPushButton* cancel = button_for(actions.cancel, "Cancel");
  cancel->setMinimumHeight(run->minimumHeight());

  auto* panel = new QWidget;
  auto* layout = new QVBoxLayout(panel);
  layout->addWidget(make_method_choice(session));
  layout->addWidget(summary);
  layout->addWidget(make_guide_row(session, actions));
  layout->addWidget(make_noise_row(session));
  layout->addWidget(form, 1);
  layout->addWidget(problem);
  layout->addLayout(row_of({preview, button_for(actions.reset, "Reset All")}, 0));
  layout->addLayout(row_of({button_for(actions.sweep_lambda, "Sweep Lambda"),
                            button_for(actions.sweep_methods, "Sweep Methods")}));
  layout->addLayout(row_of({new QLabel("Device"), make_device_choice(session)}, 1));
  layout->addLayout(row_of({run, cancel}, 0));

  session.watch({Change::settings, Change::picture, Change::activity},
                [=, &document = session.document()] {
                  panel->setEnabled(document.input() != nullptr);
                  summary->setText(qt(method_named(document.recipe().method).summary));
                  preview->setChecked(document.preview_enabled());
                  const std::string why = document.problem();
                  say(problem, qt(why.empty() ? document.preview_failure() : why));
                  cancel->setVisible(document.solving());
                });
  session.watch({Change::input, Change::settings}, [run, &document = session.document()] {
    run->setText(!document.input() || document.result_fits() ? "Run" : "Run to File…");
  });
  return panel;
}

}  // namespace quell::ui
