#include "host/trace/job/group_signal_watcher.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

#include "core/base/strings.h"
#include "host/os/process.h"

namespace gpuwhy::trace {
namespace {

// It answers a byte with all its signals and then an empty one, and ends with its supervisor.
[[noreturn]] void stand_by(int channel, const std::vector<std::string>& command) {
  os::rename_process("bystander", "watching " + base::join(command, " "));
  os::close_all_but({channel});
  sigset_t all;
  sigfillset(&all);
  std::array<pollfd, 2> watched{{{channel, POLLIN, 0}, {signalfd(-1, &all, 0), POLLIN, 0}}};
  for (;;) {
    poll(watched.data(), watched.size(), -1);
    const timespec no_time{};
    for (siginfo_t signal{}; sigtimedwait(&all, &signal, &no_time) > 0;) send(channel, &signal, sizeof signal, 0);
    if (watched.front().revents == 0) continue;
    if (char byte = 0; read(channel, &byte, 1) != 1) _exit(0);
    const siginfo_t none{};
    send(channel, &none, sizeof none, 0);
  }
}

}  // namespace

GroupSignalWatcher::GroupSignalWatcher(Place place, const std::vector<std::string>& command) {
  std::array ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) != 0) return;
  const os::Descriptor far_end = os::moved_up(ends[1]);
  channel_ = os::moved_up(ends[0]);
  process_ = fork();
  if (process_ == 0) stand_by(far_end.number(), command);
  if (process_ > 0 && place == Place::kOwnGroup) setpgid(process_, process_);
}

GroupSignalWatcher::~GroupSignalWatcher() {
  // If it has been reaped, its id may be another's.
  if (process_ > 0 && waitpid(process_, nullptr, WNOHANG) == 0 && kill(process_, SIGKILL) == 0)
    waitpid(process_, nullptr, 0);
}

std::vector<siginfo_t> GroupSignalWatcher::signals(bool waits) const {
  // It may have been stopped.
  constexpr int kPatienceMilliseconds = 1000;
  const char byte = 0;
  waits = waits && send(channel_.number(), &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
  std::vector<siginfo_t> all;
  pollfd readable{channel_.number(), POLLIN, 0};
  siginfo_t signal{};
  while (poll(&readable, 1, waits ? kPatienceMilliseconds : 0) == 1 &&
         read(readable.fd, &signal, sizeof signal) == sizeof signal) {
    if (signal.si_signo == 0) waits = false;
    if (signal.si_signo != 0) all.push_back(signal);
  }
  return all;
}

}  // namespace gpuwhy::trace
