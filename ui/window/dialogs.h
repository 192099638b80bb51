#pragma once

#include <QDialog>

#include "ui/document/document.h"

// None of these waits for the answer: each returns at once, and acts when it is accepted.
namespace quell::ui {

/// Asks for the data set, raw layout, axes, spacing and crop, and opens the file with them.
/// `open_now` is the same file as it is open now, or null.
void ask_how_to_open(QWidget* parent, Document& document, const OpenQuestion& question,
                     const Input* open_now);
void ask_how_to_export(QWidget* parent, Document& document, const Run& run, bool residual);
/// Throws UsageError where the settings give no result.
void ask_where_to_run(QWidget* parent, Document& document);
/// Accepts the plan that the document offers, or cancels its run.
QDialog* ask_to_start(QWidget* parent, Document& document, const StreamPlan& plan);
void ask_for_memory(QWidget* parent, Document& document);
void ask_for_noise(QWidget* parent, Document& document);

enum class Pick { file, folder, new_file };
/// `start` is a folder, or the name to suggest. The first of `filters` gives a new file's ending.
void ask_for_path(QWidget* parent, const QString& title, Pick pick, const QString& start,
                  const QStringList& filters, std::function<void(const std::string&)> then);
/// For any number of existing files.
void ask_for_files(QWidget* parent, const QString& title, const QString& start,
                   std::function<void(const std::vector<std::string>&)> then);

}  // namespace quell::ui
