#include <fmt/format.h>

#include <thread>

#include "app/cli/interrupt.h"
#include "app/cli/program.h"
#include "app/mpi/mpi_cluster.h"

int main(int argc, char** argv) {
  using namespace quell::cli;
  const std::stop_token stop = stop_on_interrupt();
  MpiCluster cluster(stop);
  const bool speaks = leads(&cluster);
  const Exit exit = run({"quell-mpi",
                         "Shares one volume, or a batch, among the ranks that mpirun starts.",
                         {denoise_command(&cluster), batch_command(&cluster)},
                         speaks},
                        argc, argv, stop);
  if (exit.status == 0 && cluster.finish()) return 0;
  // Most faults strike every rank alike, and then rank 0 is left to name them once. Its abort
  // takes about two seconds to end ranks on other machines.
  if (!speaks) std::this_thread::sleep_for(std::chrono::seconds(5));
  if (!exit.sentence.empty())
    tell(fmt::format("quell-mpi{}: {}", speaks ? "" : fmt::format(", rank {}", cluster.rank),
                     exit.sentence));
  MpiCluster::abort(exit.status == 0 ? kInterrupted : exit.status);
}
