#include "cli/tether.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <system_error>

#include "fleet/visit.h"

namespace gpuwhy::cli {
namespace {

// Bounded, as a probe that is stuck in the kernel never dies.
void reap_orphans() {
  constexpr int kTries = 200;
  constexpr int kPauseMicroseconds = 10'000;
  for (int tries = 0; tries < kTries; ++tries) {
    const pid_t ended = waitpid(-1, nullptr, WNOHANG);
    if (ended < 0) return;
    if (ended == 0) usleep(kPauseMicroseconds);
  }
}

// `life` closes when the worker ends.
int watch(pid_t worker, int life, double seconds) {
  // The sender writes nothing after the binary, so input can only be its end.
  std::array<pollfd, 3> ends{{{life, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}, {STDOUT_FILENO, 0, 0}}};
  poll(ends.data(), ends.size(), static_cast<int>(seconds * 1000));
  int status = 0;
  if (ends[0].revents == 0 || waitpid(worker, &status, 0) != worker) {
    kill(worker, SIGKILL);
    return fleet::kOutOfTime;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

void watch_tether(const CheckOptions& options) {
  if (options.tether_seconds <= 0) return;
  // A pod's first process seldom reaps, so the probes must fall to us or they stay there as zombies.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  int life[2];
  const pid_t worker = pipe2(life, O_CLOEXEC) == 0 ? fork() : -1;
  if (worker < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  close(life[worker == 0 ? 0 : 1]);
  if (worker == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return;
  }
  const int status = watch(worker, life[0], options.tether_seconds);
  reap_orphans();
  _exit(status);
}

}  // namespace gpuwhy::cli
