#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>

// GDCM aborts on some damaged streams and prints to standard error on some sound ones, so it runs
// as a program of its own, lib/quell/gdcm. On its standard input, a socket, it takes a GdcmRequest
// and one compressed frame, and answers with the interleaved samples or by exiting.
namespace quell::io {

struct GdcmRequest {
  std::uint32_t columns, rows, samples, bits_allocated, bits_stored, is_signed;
  std::uint64_t length;
  std::array<char, 72> transfer_syntax;
  std::array<char, 24> photometric;

  std::size_t decoded_length() const {
    return std::size_t{columns} * rows * samples * (bits_allocated / 8);
  }
};

// Both are false once the other side has gone.

inline bool send_all(int socket, const void* bytes, std::size_t count) {
  for (std::size_t done = 0; done < count;) {
    const auto sent =
        send(socket, static_cast<const char*>(bytes) + done, count - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) done += sent;
  }
  return true;
}

inline bool receive_all(int socket, void* bytes, std::size_t count) {
  for (std::size_t done = 0; done < count;) {
    const auto got = recv(socket, static_cast<char*>(bytes) + done, count - done, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) done += got;
  }
  return true;
}

}  // namespace quell::io
