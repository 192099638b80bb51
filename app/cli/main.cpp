#include "app/cli/interrupt.h"
#include "app/cli/program.h"

int main(int argc, char** argv) {
  using namespace quell::cli;
  const std::stop_token stop = stop_on_interrupt();
  const Exit exit = run({"quell",
                         "Denoises 2D images and 3D volumes, on the CPU or a GPU.",
                         {denoise_command(), batch_command(), compare_command(), convert_command(),
                          info_command(), sample_command(), methods_command(), devices_command()}},
                        argc, argv, stop);
  if (!exit.sentence.empty()) tell("quell: " + exit.sentence);
  return exit.status;
}
