// SignalForwarder makes a signal to the supervisor reach the program exactly once.
#pragma once

#include <deque>

#include "host/trace/job/group_signal_watcher.h"
#include "host/trace/supervisor.h"

namespace gpuwhy::trace {

// A terminal signals the whole group, and a scheduler every process in turn. So each signal is held back for a moment,
// to see who else gets it. The program itself cannot tell us: no tracer sees what it takes with sigwait.
class SignalForwarder {
 public:
  // Before the program's fork, and with all signals blocked.
  explicit SignalForwarder(const std::vector<std::string>& command);

  void on_ours(const siginfo_t& signal);
  // The tracer saw this one arrive.
  void on_programs(const siginfo_t& signal) { note(programs_, signal); }
  void forward_due(pid_t program);
  Clock::time_point next_due() const { return ours_.empty() ? Clock::time_point::max() : ours_.front().due; }

 private:
  struct Held {
    siginfo_t signal;
    Clock::time_point time;
    Clock::time_point due;
  };
  struct Sighting {
    int number;
    pid_t sender;
    Clock::time_point time;
    bool is_matched = false;
  };
  using Sightings = std::deque<Sighting>;

  static void note(Sightings& sightings, const siginfo_t& signal);
  static bool take_twin(Sightings& sightings, const Held& held);
  void ask_watchers(bool waits);
  void forward(const Held& held, pid_t program);

  GroupSignalWatcher in_group_;
  GroupSignalWatcher outside_;
  std::deque<Held> ours_;
  Sightings programs_;
  Sightings groups_;
  Sightings everyones_;
};

}  // namespace gpuwhy::trace
