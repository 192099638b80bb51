#include <memory>

#include "app/cli/input.h"
#include "app/cli/output.h"

namespace quell::cli {
namespace {

struct Settings {
  std::string input, output;
  ReadOptions reading;
  WriteOptions writing;
};

void convert(const Settings& settings, const std::stop_token& stop) {
  format_for(settings.output);
  const auto source = open_input(settings.input, settings.reading);
  const auto sink = create_output(settings.output, source->info(), settings.writing);
  const Losses losses = copy_image(*source, *sink, stop);
  if (stop.stop_requested()) throw Cancelled();
  sink->commit();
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
                  settings->output)},
      [settings](const std::stop_token& stop) { convert(*settings, stop); }};
  add_read_options(command.options, settings->reading);
  add_write_options(command.options, settings->writing);
  return command;
}

}  // namespace quell::cli
