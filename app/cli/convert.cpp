#include <memory>

#include "app/cli/input.h"
#include "app/cli/output.h"
#include "app/cli/progress_bar.h"

namespace quell::cli {
namespace {

struct Settings {
  std::string input, output;
  ReadOptions reading;
  WriteOptions writing;
  bool quiet = false;
};

Losses copy_with_progress(const Source& source, Sink& sink, bool quiet,
                          const std::stop_token& stop) {
  ProgressBar bar("Converting", quiet);
  return copy_image(source, sink, stop, [&](double fraction) { bar.show(fraction); });
}

void convert(const Settings& settings, const std::stop_token& stop) {
  format_for(settings.output);
  const auto source = open_input(settings.input, settings.reading);
  const auto sink = create_image(settings.output, source->info(), settings.writing);
  const Losses losses = copy_with_progress(*source, *sink, settings.quiet, stop);
  if (stop.stop_requested()) throw Cancelled();
  sink->commit();
  for (const std::string& sentence : sink->plan().notes) tell(sentence);
  for (const std::string& sentence : describe(losses, sink->info().dtype)) tell(sentence);
}

}  // namespace

Command convert_command() {
  const auto settings = std::make_shared<Settings>();
  Command command{
      "convert",
      "Write an image in another format or type, or a part of it",
      {positional("IN", "A file, a folder of slices or a pattern in quotes", settings->input),
       positional("OUT", "Its ending picks the format; end it in / for a folder of slices",
                  settings->output),
       switch_option("--quiet", "Show no progress; what changes or is lost is still told",
                     settings->quiet)},
      [settings](const std::stop_token& stop) { convert(*settings, stop); }};
  add_read_options(command.options, settings->reading);
  add_write_options(command.options, settings->writing);
  return command;
}

}  // namespace quell::cli
