#include "cli/tether.h"

#include <poll.h>

#include <csignal>
#include <thread>

#include "fleet/visit.h"

namespace gpuwhy::cli {

void watch_tether(const CheckOptions& options) {
  if (options.tether_seconds <= 0) return;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([seconds = options.tether_seconds] {
    // The sender writes nothing after the binary, so input can only be its end.
    std::array<pollfd, 2> ends{{{STDIN_FILENO, POLLIN, 0}, {STDOUT_FILENO, 0, 0}}};
    poll(ends.data(), ends.size(), static_cast<int>(seconds * 1000));
    _exit(fleet::kOutOfTime);
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace gpuwhy::cli
