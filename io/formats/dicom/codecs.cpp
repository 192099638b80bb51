#include "io/formats/dicom/codecs.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mutex>
#include <vector>

#include "io/base/bytes.h"
#include "io/modules/module.h"

namespace quell::io::dicom {
namespace {

constexpr std::string_view kRunLength = "1.2.840.10008.1.2.5";

/// Each byte of each sample has a segment of its own, the most significant first. GDCM scrambles
/// these for colour of more than 8 bits.
std::string decode_run_length(const GdcmRequest& frame, std::string_view stream) {
  const std::size_t width = frame.bits_allocated / 8, segments = frame.samples * width;
  if (get<std::uint32_t>(stream, 0) != segments || frame.decoded_length() / 64 > stream.size()) {
    refuse("its run-length coded pixel data do not match its header");
  }
  std::string samples(frame.decoded_length(), '\0');
  for (std::size_t segment = 0; segment < segments; ++segment) {
    std::size_t from = get<std::uint32_t>(stream, 4 + 4 * segment);
    const auto next = [&] {
      if (from >= stream.size()) refuse("its run-length coded pixel data are damaged");
      return stream[from++];
    };
    std::size_t to = segment / width * width + (width - 1 - segment % width);
    while (to < samples.size()) {
      const int code = static_cast<unsigned char>(next());
      if (code == 128) continue;
      const char repeated = code > 128 ? next() : '\0';
      for (int left = code > 128 ? 257 - code : code + 1; left > 0 && to < samples.size(); --left) {
        samples[std::exchange(to, to + segments)] = code > 128 ? repeated : next();
      }
    }
  }
  return samples;
}

class GdcmProcess {
 public:
  GdcmProcess() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      refuse("too many files are open");
    }
    std::string program = module_folder() / "gdcm";
    const std::array<char*, 2> arguments{program.data(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    const int error =
        posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (error == 0) return;
    close(socket_);
    refuse("a part of Quell could not be started ({}: {})", program,
           std::generic_category().message(error));
  }
  GdcmProcess(const GdcmProcess&) = delete;
  GdcmProcess& operator=(const GdcmProcess&) = delete;
  ~GdcmProcess() {
    shutdown(socket_, SHUT_RDWR);
    close(socket_);
    waitpid(process_, nullptr, 0);
  }

  std::string decode(const GdcmRequest& frame, std::string_view stream) const {
    char first = 0;
    if (send_all(socket_, &frame, sizeof frame) &&
        send_all(socket_, stream.data(), stream.size()) && receive_all(socket_, &first, 1)) {
      std::string samples(frame.decoded_length(), first);
      if (receive_all(socket_, samples.data() + 1, samples.size() - 1)) return samples;
    }
    refuse(
        "its compressed pixel data are damaged, contradict its header, or are of a kind that GDCM "
        "does not decode");
  }

 private:
  pid_t process_ = 0;
  int socket_;
};

}  // namespace

std::string decode_frame(const GdcmRequest& frame, std::string_view stream) {
  if (frame.transfer_syntax.data() == kRunLength) return decode_run_length(frame, stream);
  // Starting one takes longer than decoding a slice, so those that succeed are kept.
  static std::mutex mutex;
  static std::vector<std::unique_ptr<GdcmProcess>> idle;
  std::unique_ptr<GdcmProcess> process;
  if (const std::scoped_lock lock(mutex); !idle.empty()) {
    process = std::move(idle.back());
    idle.pop_back();
  }
  if (!process) process = std::make_unique<GdcmProcess>();
  std::string samples = process->decode(frame, stream);
  const std::scoped_lock lock(mutex);
  idle.push_back(std::move(process));
  return samples;
}

}  // namespace quell::io::dicom
