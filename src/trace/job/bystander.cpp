#include "trace/job/bystander.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "os/process_files.h"

namespace gpuwhy::trace {
namespace {

[[noreturn]] void stand_by(pid_t supervisor, int channel) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(0);
  // Under our name, `pkill -f gpuwhy` would look like a signal to the group.
  prctl(PR_SET_NAME, "bystander");
  std::memset(program_invocation_name, 0, os::ProcessFiles(getpid()).read("cmdline").size());
  os::close_all_but({channel});
  sigset_t all;
  sigfillset(&all);
  for (siginfo_t signal{};;) {
    if (sigwaitinfo(&all, &signal) > 0 && write(channel, &signal, sizeof signal) < 0 && errno == EPIPE) _exit(0);
  }
}

}  // namespace

Bystander::Bystander() {
  std::array ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return;
  signals_ = os::Descriptor(ends[0]);
  const os::Descriptor far_end(ends[1]);
  const pid_t supervisor = getpid();
  process_ = fork();
  if (process_ == 0) stand_by(supervisor, far_end.number());
}

Bystander::~Bystander() {
  // If it has been reaped, its id may be another's.
  if (process_ > 0 && waitpid(process_, nullptr, WNOHANG) == 0 && kill(process_, SIGKILL) == 0)
    waitpid(process_, nullptr, 0);
}

std::optional<siginfo_t> Bystander::next_signal() const {
  siginfo_t signal{};
  return read(signals_.number(), &signal, sizeof signal) == sizeof signal ? std::optional(signal) : std::nullopt;
}

}  // namespace gpuwhy::trace
