#pragma once

#include "app/cli/command.h"

namespace quell::cli {

struct Program {
  std::string name, help;
  std::vector<Command> commands;
  /// Whether to print the help and the version when asked.
  bool speaks = true;
};

struct Exit {
  int status = 0;
  /// For standard error; empty where there is nothing more to say.
  std::string sentence;
};

constexpr int kFailed = 1, kWrongUsage = 2, kInterrupted = 130;

/// Parses the arguments and runs the command that they name.
Exit run(const Program& program, int argc, char** argv, const std::stop_token& stop);

}  // namespace quell::cli
