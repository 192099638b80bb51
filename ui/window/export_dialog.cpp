#include "ui/common/text.h"
#include "ui/window/dialogs.h"
#include "ui/window/write_dialog.h"

namespace quell::ui {
namespace {

class ExportDialog : public WriteDialog {
 public:
  ExportDialog(QWidget* parent, Document& document, const Run& run, bool residual)
      : WriteDialog(parent, (residual ? "Export the Residual of " : "Export ") + title_of(run),
                    "Export", suggested_path(*run.origin, residual ? "residual" : "denoised"),
                    info_to_write(run, residual), residual ? "Automatic" : "Same as the input"),
        document_(document),
        run_(run),
        residual_(residual) {}

 protected:
  void write(const std::string& path, const WriteOptions& options) override {
    document_.export_image(run_, {path, residual_, options});
  }

 private:
  Document& document_;
  Run run_;
  bool residual_;
};

}  // namespace

void ask_how_to_export(QWidget* parent, Document& document, const Run& run, bool residual) {
  (new ExportDialog(parent, document, run, residual))->open();
}

}  // namespace quell::ui
