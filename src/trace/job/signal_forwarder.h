// Makes a signal to the supervisor act as one to the program would: once.
#pragma once

#include <csignal>
#include <optional>
#include <vector>

#include "trace/supervisor.h"

namespace gpuwhy::trace {

// A terminal or a scheduler often signals both, so each is held back for a moment to see if the program has it too.
class SignalForwarder {
 public:
  void on_ours(const siginfo_t& signal);
  void on_programs(const siginfo_t& signal);
  void forward_due(pid_t program);
  std::optional<Clock::time_point> next_due() const;

 private:
  struct Sighting {
    int number;
    pid_t sender;
    Clock::time_point time;
  };

  std::vector<Sighting> ours_;
  std::vector<Sighting> programs_;
};

}  // namespace gpuwhy::trace
