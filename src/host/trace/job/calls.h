// These types and functions describe the system calls that the kernel does not restart after a signal, and what it
// takes to go on with each.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <vector>

#include "host/os/processor.h"

namespace gpuwhy::trace {

struct TimeLimit {
  std::chrono::nanoseconds length;
  long result = 0;  // what the call gives when the time is up
};

// A call that blocks until it has moved all its bytes.
class Transfer {
 public:
  // Empty for any other, such as a read from a pipe or a write that does not block.
  static std::optional<Transfer> of(pid_t thread, const os::SystemCall& call);

  long size() const { return size_; }
  // A call that moves the bytes after these, or the next piece of them.
  os::SystemCall rest(long done) const;

 private:
  struct Piece {
    os::Address start;
    std::uint64_t size;
  };

  void add_pieces(pid_t thread, os::Address list, std::uint64_t count);

  os::SystemCall plain_;  // the same call for one piece
  std::vector<Piece> pieces_;
  long size_ = 0;
};

// Some facts about a socket only its holder can learn, so for these two the thread must be stopped after the call.
std::optional<TimeLimit> time_limit_of(pid_t thread, const os::SystemCall& call);
// False for a socket of messages, where a short one is whole.
bool carries_bytes(pid_t thread, const os::SystemCall& call);

// True if to stop a thread that is blocked in this call would make it fail, or cut it short.
bool is_hurt_by_stop(pid_t thread, const os::SystemCall& call);

}  // namespace gpuwhy::trace
