// A process of its own that passes the job's output on, so that the job outlives its supervisor.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "os/descriptor.h"

namespace gpuwhy::trace {

// The start and the end of all that passed, in memory that the relay shares with the supervisor.
struct Recording {
  static constexpr size_t kHeadBytes = 256 << 10;
  static constexpr size_t kTailBytes = 1 << 20;

  std::atomic<std::uint64_t> total;
  std::atomic<bool> is_writing;  // the reader is slow, so the job's silence is not its own
  std::array<char, kHeadBytes> head;
  std::array<char, kTailBytes> tail;

  void add(std::string_view bytes);
  std::string text() const;
};

struct Route {
  os::Descriptor source;  // a pipe, or the master of a terminal
  int destination = -1;
  bool is_terminal = false;
};

// Runs until every route is closed. For a byte on `control` it passes on all that is waiting, and answers with one.
[[noreturn]] void run_relay(std::vector<Route> routes, os::Descriptor control, Recording& recording);

}  // namespace gpuwhy::trace
