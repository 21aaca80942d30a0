// The relay is a process of its own that passes the job's output on, so that the job outlives its supervisor.
#pragma once

#include <vector>

#include "host/os/descriptor.h"
#include "host/trace/job/recording.h"

namespace gpuwhy::trace {

// In memory that the relay shares with the supervisor.
struct RelayState {
  std::atomic<std::uint64_t> passed = 0;
  std::atomic<bool> is_writing = false;  // the reader is slow, so the job's silence is not its own
  std::atomic<int> file_error = 0;       // the errno with which output for a file was lost
  Recording recording;
};

struct Route {
  enum class Kind { kTerminal, kPipe, kFile, kOther };

  os::Descriptor source;  // a pipe, or the master of a terminal
  int destination = -1;
  Kind kind = Kind::kOther;
  std::string unfinished_line;
  std::uint64_t delivered = 0;
};

// What the supervisor sends on `control`. The first is answered with a byte, once all that was waiting is passed on.
constexpr char kFlushRequest = 'f';
constexpr char kKeysRequest = 'k';

// Runs until every route is closed.
[[noreturn]] void run_relay(std::vector<Route> routes, os::Descriptor control, RelayState& state, const Sifter& sift);

}  // namespace gpuwhy::trace
