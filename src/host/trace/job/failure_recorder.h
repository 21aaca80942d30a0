// FailureRecorder keeps what is needed of the job's first crash and of the process that failed, as neither will be
// there later.
#pragma once

#include <chrono>
#include <csignal>
#include <map>

#include "host/trace/job/process_context.h"

namespace gpuwhy::trace {

class FailureRecorder {
 public:
  // The thread is stopped, about to get this signal.
  void on_signal(pid_t thread, const siginfo_t& signal, pid_t program);
  // The process is stopped, about to end with this status.
  void on_failure(pid_t process, int status);
  void forget(pid_t thread) { handled_.erase(thread); }

  const std::optional<facts::Crash>& crash() const { return crash_; }
  int later_crashes() const { return later_crashes_; }
  const std::optional<ProcessContext>& crash_context() const { return crash_context_; }
  bool is_crash_in_program() const { return is_crash_in_program_; }
  // Of the process that tells most among those that exited with a failure.
  const std::optional<ProcessContext>& exit_context() const { return exit_context_; }

 private:
  struct Fault {
    siginfo_t signal;
    os::Registers registers;
  };

  void record(pid_t thread, const siginfo_t& signal);
  // True if what was kept lies so far back that the job evidently lived with it.
  bool is_stale() const;
  // True if the crash that was kept is of a helper, and this one of the program itself or of a process with CUDA.
  bool is_outweighed_by(pid_t thread, bool is_in_program) const;

  std::map<pid_t, Fault> handled_;  // each thread's last fault that went to a handler
  std::optional<facts::Crash> crash_;
  std::optional<ProcessContext> crash_context_;
  bool is_crash_in_program_ = false;
  int later_crashes_ = 0;
  std::optional<ProcessContext> exit_context_;
  std::chrono::steady_clock::time_point kept_at_;
};

}  // namespace gpuwhy::trace
