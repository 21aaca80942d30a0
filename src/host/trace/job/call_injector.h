// The tracer makes a thread of the job run system calls when only that thread can do or learn something.
#pragma once

#include <sys/types.h>

#include <optional>

#include "host/os/processor.h"

namespace gpuwhy::trace {

// What waitpid reports of a thread that enters or leaves a system call.
bool is_call_stop(int status);

// Lets a stopped thread make system calls for us. Its signals wait meanwhile, and it ends up as it was.
class CallInjector {
 public:
  // The thread must be stopped just after a system call, unless finish_next_call comes first.
  explicit CallInjector(pid_t thread);
  CallInjector(const CallInjector&) = delete;
  CallInjector& operator=(const CallInjector&) = delete;
  ~CallInjector();

  // Lets it run to the end of its own next call. False if it has died.
  bool finish_next_call();
  // Gives the result, or an errno below zero.
  long call(const os::SystemCall& call);
  // It makes this call as soon as it is let go.
  void leave_before(const os::SystemCall& call);

 private:
  bool step();

  pid_t thread_;
  std::optional<os::Registers> registers_;
  std::uint64_t mask_ = 0;
  bool owes_stop_ = false;
};

}  // namespace gpuwhy::trace
