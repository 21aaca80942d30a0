#include "host/trace/job/own_signals.h"

namespace gpuwhy::trace {
namespace {

using namespace std::chrono_literals;

sigset_t all_signals() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

}  // namespace

InheritedSignals::InheritedSignals() {
  const sigset_t all = all_signals();
  sigprocmask(SIG_SETMASK, &all, &mask);
  // An inherited SIG_IGN would make the kernel discard the program's status.
  const struct sigaction by_default {};
  sigaction(SIGCHLD, &by_default, &child_action);
}

std::optional<siginfo_t> next_signal(Clock::duration wait) {
  const auto left = std::chrono::nanoseconds(std::max<Clock::duration>(wait, {}));
  const timespec timeout{left / 1s, (left % 1s).count()};
  const sigset_t all = all_signals();
  siginfo_t signal{};
  if (sigtimedwait(&all, &signal, &timeout) <= 0) return std::nullopt;
  // One from the kernel only tells us to look at our children.
  return signal.si_signo == SIGCHLD && signal.si_code > 0 ? std::nullopt : std::optional(signal);
}

}  // namespace gpuwhy::trace
