#include <QCheckBox>
#include <QDir>
#include <QLineEdit>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/window/dialogs.h"

namespace quell::ui {
namespace {

class ExportDialog : public FormDialog {
 public:
  ExportDialog(QWidget* parent, Document& document, Run run, bool residual)
      : FormDialog(parent, (residual ? "Export the Residual of " : "Export ") + title_of(run),
                   "Export"),
        document_(document),
        run_(std::move(run)),
        residual_(residual),
        path_(named<QLineEdit>("export-path")),
        format_(narrow_choice("export-format", "Format")),
        type_(sample_type_choice("export-type")),
        rescale_(named<QLineEdit>("export-rescale")),
        overwrite_(named<QCheckBox>("export-overwrite", "Replace the file that is already there")),
        plan_(hint_label("export-plan")) {
    const std::string path = suggested_path(*run_.origin, residual ? "residual" : "denoised");
    path_->setText(QFileInfo(qt(path)).absoluteFilePath());
    for (const WritableFormat& format : writable_formats()) {
      format_->addItem(qt(format.name),
                       format.extensions.empty() ? "/" : qt(format.extensions.front()));
    }
    type_->insertItem(0, residual ? "Automatic" : "Same as the input");
    type_->setCurrentIndex(0);
    rescale_->setPlaceholderText("off, or low,high");
    rescale_->setToolTip(as_tip("Maps these two values to the ends of an integer type's range."));
    auto* browse = new QPushButton("Browse…");
    browse->setAutoDefault(false);
    form_->addRow("File", row_of({path_, browse}, 0));
    form_->addRow("Format", format_);
    form_->addRow("Type", type_);
    form_->addRow("Rescale", rescale_);
    form_->addRow(plan_);
    form_->addRow(overwrite_);

    connect(browse, &QPushButton::clicked, [this] {
      ask_for_path(this, "Export As", Pick::new_file, path_->text(), {},
                   [this](const std::string& picked) { path_->setText(qt(picked)); });
    });
    connect(format_, &QComboBox::activated, [this] {
      const std::string ending = format_->currentData().toString().toStdString();
      path_->setText(qt(suggested_path({path_->text().toStdString()}, "", ending)));
    });
    // Agreeing to replace one file is not agreeing to replace another.
    connect(path_, &QLineEdit::textChanged, [this] { overwrite_->setChecked(false); });
    connect(path_, &QLineEdit::textChanged, this, &ExportDialog::show_plan);
    connect(rescale_, &QLineEdit::textChanged, this, &ExportDialog::show_plan);
    connect(type_, &QComboBox::currentIndexChanged, this, &ExportDialog::show_plan);
    show_plan();
  }

 protected:
  void apply() override {
    const Export file = wanted();
    plan_export(run_, file);
    const QFileInfo folder(QFileInfo(QDir::cleanPath(path_->text())).path());
    if (!folder.isDir() || !folder.isWritable())
      throw Error("Cannot write in " + folder.filePath().toStdString() +
                  "; choose another folder.");
    if (QFileInfo::exists(path_->text()) && !file.options.overwrite) {
      throw Error("That name is taken. Choose another, or tick Replace.");
    }
    document_.export_image(run_, file);
  }

 private:
  Export wanted() const {
    Export file{path_->text().toStdString(), residual_, {.overwrite = overwrite_->isChecked()}};
    if (type_->currentIndex() > 0)
      file.options.dtype = parse_dtype(type_->currentText().toStdString());
    if (!rescale_->text().isEmpty())
      file.options.rescale = parse_rescale(rescale_->text().toStdString());
    return file;
  }

  void show_plan() {
    overwrite_->setVisible(QFileInfo::exists(path_->text()));
    try {
      const WritePlan plan = plan_export(run_, wanted());
      format_->setCurrentText(qt(plan.format->name));
      QStringList lines{QString("%1, %2: about %3%4.")
                            .arg(qt(describe(plan.info.sizes)), qt(name_of(plan.info.dtype)),
                                 qt(format_bytes(plan.bytes)),
                                 plan.compressed ? " before compression" : "")};
      for (const std::string& note : plan.notes) lines << qt(note);
      say(plan_, lines.join('\n'));
      say(problem_, {});
    } catch (const Error& error) {
      say(plan_, {});
      say(problem_, qt(error.what()));
    }
  }

  Document& document_;
  Run run_;
  bool residual_;
  QLineEdit* path_;
  QComboBox *format_, *type_;
  QLineEdit* rescale_;
  QCheckBox* overwrite_;
  QLabel* plan_;
};

}  // namespace

void ask_how_to_export(QWidget* parent, Document& document, const Run& run, bool residual) {
  (new ExportDialog(parent, document, run, residual))->open();
}

}  // namespace quell::ui
