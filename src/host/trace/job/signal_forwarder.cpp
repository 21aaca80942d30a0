#include "host/trace/job/signal_forwarder.h"

#include <array>

#include "core/base/strings.h"
#include "host/os/process_files.h"

namespace gpuwhy::trace {

using namespace std::chrono_literals;

constexpr auto kHeldBack = 50ms;
constexpr auto kLongestHeldBack = 250ms;
constexpr auto kRemembered = 250ms;
constexpr int kFirstQueuedSignal = 32;

SignalForwarder::SignalForwarder(const std::vector<std::string>& command)
    : in_group_(GroupSignalWatcher::Place::kOurGroup, command),
      outside_(GroupSignalWatcher::Place::kOwnGroup, command) {}

void SignalForwarder::on_ours(const siginfo_t& signal) {
  if (signal.si_pid != getpid()) ours_.push_back({signal, Clock::now(), Clock::now() + kHeldBack});
}

void SignalForwarder::note(Sightings& sightings, const siginfo_t& signal) {
  // A timer or a fault is the program's own.
  if (base::includes(std::array<int, 3>{SI_USER, SI_QUEUE, SI_KERNEL}, signal.si_code))
    sightings.push_back({signal.si_signo, signal.si_pid, Clock::now()});
}

bool SignalForwarder::take_twin(Sightings& sightings, const Held& held) {
  const auto is_alike = [&](const Sighting& one) {
    return one.number == held.signal.si_signo && one.sender == held.signal.si_pid;
  };
  const auto twin = std::ranges::find_if(sightings, [&](const Sighting& one) {
    return is_alike(one) && !one.is_matched && one.time + kRemembered > held.time;
  });
  if (twin != sightings.end()) return twin->is_matched = true;
  // The kernel merges an ordinary signal with one that is still pending, so the other may have got two as one.
  return held.signal.si_signo < kFirstQueuedSignal &&
         std::ranges::any_of(sightings, [&](const Sighting& one) { return is_alike(one) && one.time >= held.time; });
}

void SignalForwarder::ask_watchers(bool waits) {
  for (const siginfo_t& signal : in_group_.signals(waits)) note(groups_, signal);
  for (const siginfo_t& signal : outside_.signals(waits)) note(everyones_, signal);
}

void SignalForwarder::forward_due(pid_t program) {
  if (!ours_.empty()) ask_watchers(false);
  for (const auto now = Clock::now(); next_due() <= now; ours_.pop_front()) {
    Held& held = ours_.front();
    // On a crowded machine the sender may not have got to the others yet.
    const bool is_sender_busy = os::ProcessFiles(held.signal.si_pid).status("State").starts_with('R');
    if (is_sender_busy && now < held.time + kLongestHeldBack) {
      held.due = now + kHeldBack / 5;
      break;
    }
    ask_watchers(true);
    forward(held, program);
  }
  const auto oldest = (ours_.empty() ? Clock::now() : ours_.front().time) - kRemembered;
  for (Sightings* sightings : {&programs_, &groups_, &everyones_}) {
    while (!sightings->empty() && sightings->front().time < oldest) sightings->pop_front();
  }
}

void SignalForwarder::forward(const Held& held, pid_t program) {
  const int number = held.signal.si_signo;
  const bool is_terminals = held.signal.si_code == SI_KERNEL &&
                            base::includes(std::array{SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH}, number);
  const bool was_seen = take_twin(programs_, held);
  const bool is_everyones = take_twin(everyones_, held);
  const bool is_groups = take_twin(groups_, held) || is_terminals;
  const pid_t group = getpgid(program);
  if (was_seen || is_everyones || (is_groups && group == getpgrp())) return;
  if (is_groups && group == program && getpgrp() == getpid()) {
    // Without us it would have led our group, so the one that it has made stands for that.
    kill(-group, number);
  } else if (held.signal.si_code == SI_QUEUE) {
    syscall(SYS_rt_sigqueueinfo, program, number, &held.signal);
  } else if (!is_terminals) {
    kill(program, number);
  }
}

}  // namespace gpuwhy::trace
