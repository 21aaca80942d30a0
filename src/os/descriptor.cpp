#include "os/descriptor.h"

#include <poll.h>

#include <cerrno>

namespace gpuwhy::os {

bool write_all(int destination, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(destination, bytes.data(), bytes.size());
    pollfd writable{destination, POLLOUT, 0};
    if (count < 0 && errno != EINTR && (errno != EAGAIN || poll(&writable, 1, -1) < 0)) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace gpuwhy::os
