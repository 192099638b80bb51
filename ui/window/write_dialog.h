#pragma once

#include <QCheckBox>
#include <QLineEdit>

#include "io/write.h"
#include "ui/common/widgets.h"

namespace quell::ui {

/// Asks where and how to write an image, and says what the file will hold.
class WriteDialog : public FormDialog {
 protected:
  /// `info` is that of the values to write, and `own_type` the name for leaving their type alone.
  WriteDialog(QWidget* parent, const QString& title, const QString& verb, const std::string& path,
              ImageInfo info, const QString& own_type);

  /// Called once the name and the options have been found to work.
  virtual void write(const std::string& path, const WriteOptions& options) = 0;

  QLineEdit* path_;

 private:
  void apply() final;
  WriteOptions options() const;
  void show_plan();

  ImageInfo info_;
  QComboBox *format_, *type_;
  QLineEdit* rescale_;
  QCheckBox* overwrite_;
  QLabel* plan_;
};

}  // namespace quell::ui
