// The supervisor blocks all its signals, and takes them one by one.
#pragma once

#include <csignal>
#include <optional>

#include "host/trace/supervisor.h"

namespace gpuwhy::trace {

// Blocks them for good, and remembers how they were, for the program.
struct InheritedSignals {
  InheritedSignals();

  sigset_t mask{};
  struct sigaction child_action {};
};

// Empty after this long, or sooner if a child has news.
std::optional<siginfo_t> next_signal(Clock::duration wait);

}  // namespace gpuwhy::trace
