#include <CLI/CLI.hpp>
#include <cstdio>
#include <new>

#include "app/cli/command.h"
#include "app/cli/interrupt.h"
#include "core/error.h"

namespace quell::cli {
namespace {

constexpr int kFailed = 1, kWrongUsage = 2, kInterrupted = 130;

std::vector<Command> all_commands() {
  return {denoise_command(), compare_command(), convert_command(), info_command(),
          sample_command(),  methods_command(), devices_command()};
}

void add_option(CLI::App& parser, const Option& option) {
  if (!option.name.starts_with('-')) {
    parser.add_option_function<std::string>(option.name, option.take, option.help)
        ->type_name("")
        ->required();
  } else if (option.value.empty()) {
    parser.add_flag_callback(
              option.name, [&option] { option.take(""); }, option.help)
        ->group(option.group);
  } else {
    parser.add_option_function<std::string>(option.name, option.take, option.help)
        ->type_name(option.value)
        ->group(option.group);
  }
}

int run(int argc, char** argv, const std::stop_token& stop) {
  const std::vector<Command> commands = all_commands();
  CLI::App app("Denoises 2D images and 3D volumes, on the CPU or a GPU.", "quell");
  app.set_version_flag("--version", "quell " QUELL_VERSION);
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.help);
    for (const Option& option : command.options) add_option(parser, option);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw UsageError(std::string(error.what()) + "; see 'quell " +
                     (chosen.empty() ? "" : chosen[0]->get_name() + " ") + "--help'.");
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    command.run(stop);
    if (std::fflush(stdout) != 0) throw Error("The standard output could not be written.");
    return 0;
  }
  std::fputs(app.help().c_str(), stderr);
  return kWrongUsage;
}

int fail(int status, const char* sentence) {
  std::fprintf(stderr, "quell: %s\n", sentence);
  return status;
}

}  // namespace
}  // namespace quell::cli

int main(int argc, char** argv) {
  using namespace quell::cli;
  try {
    return run(argc, argv, stop_on_interrupt());
  } catch (const quell::Cancelled&) {
    return fail(kInterrupted, "Interrupted; nothing was written.");
  } catch (const quell::UsageError& error) {
    return fail(kWrongUsage, error.what());
  } catch (const std::bad_alloc&) {
    return fail(kFailed, "There is too little free memory.");
  } catch (const std::exception& error) {
    return fail(kFailed, error.what());
  }
}
