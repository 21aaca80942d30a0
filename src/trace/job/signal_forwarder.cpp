#include "trace/job/signal_forwarder.h"

#include <array>

#include "facts/text.h"
#include "os/process_files.h"

namespace gpuwhy::trace {

using namespace std::chrono_literals;

constexpr auto kHeldBack = 20ms;
constexpr auto kRemembered = 500ms;

void SignalForwarder::on_ours(const siginfo_t& signal) {
  const bool is_terminals = signal.si_code == SI_KERNEL &&
                            facts::includes(std::array{SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU}, signal.si_signo);
  if (!is_terminals && signal.si_pid != getpid()) ours_.push_back({signal.si_signo, signal.si_pid, Clock::now()});
}

void SignalForwarder::on_programs(const siginfo_t& signal) {
  std::erase_if(programs_, [](const Sighting& one) { return Clock::now() - one.time > kRemembered; });
  if (signal.si_code == SI_USER || signal.si_code == SI_KERNEL)
    programs_.push_back({signal.si_signo, signal.si_pid, Clock::now()});
}

void SignalForwarder::forward_due(pid_t program) {
  while (!ours_.empty() && ours_.front().time + kHeldBack <= Clock::now()) {
    const Sighting due = ours_.front();
    ours_.erase(ours_.begin());
    const auto twin = std::ranges::find_if(programs_, [&](const Sighting& one) {
      return one.number == due.number && one.sender == due.sender && one.time + kRemembered > due.time;
    });
    if (twin != programs_.end()) {
      programs_.erase(twin);
    } else {
      kill(program, due.number);
    }
  }
}

std::optional<Clock::time_point> SignalForwarder::next_due() const {
  return ours_.empty() ? std::nullopt : std::optional(ours_.front().time + kHeldBack);
}

}  // namespace gpuwhy::trace
