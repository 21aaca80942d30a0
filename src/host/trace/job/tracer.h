// The tracer follows every thread of the job to see its crashes, and undoes what being traced would change for it.
#pragma once

#include "host/trace/job/failure_recorder.h"
#include "host/trace/job/job_control.h"
#include "host/trace/job/program_traits.h"
#include "host/trace/job/waits.h"

namespace gpuwhy::trace {

bool is_stop_signal(int signal);

// The wait status of a traced thread's next stop or end. Empty if it is stuck in the kernel.
std::optional<int> interrupt(pid_t thread);

class Tracer {
 public:
  explicit Tracer(std::vector<TerminalPair> terminals) : job_control_(std::move(terminals)) {}

  // False where ptrace is forbidden.
  bool seize(pid_t program);
  // These two let the thread go on. The first is for a signal on its way to it, the second for any other stop.
  void on_signal(pid_t thread, const siginfo_t& signal, bool is_wanted);
  void on_trap(pid_t thread, int status);
  void on_end(pid_t thread);
  // Reaping a process sends SIGCHLD to its parent. This is false while that would wake the wrong thread.
  bool may_reap(pid_t thread);
  // For when the watch is about to end.
  void let_go();

  Clock::time_point next_due() const { return waits_.next_due(); }
  void attend() { waits_.attend(); }

  bool traces_program() const { return traces_program_; }
  const FailureRecorder& recorder() const { return recorder_; }

 private:
  void on_first_stop(pid_t thread);
  // True if the process is no longer traced.
  bool on_exec(pid_t process);
  void forget(pid_t thread);
  void resume(pid_t thread, int signal);
  void let_others_take_signals(pid_t thread);
  bool shield(pid_t thread);
  bool has_settled(pid_t thread);
  void release(pid_t thread);
  void detach(pid_t thread, int signal);

  struct Thread {
    bool is_first = false;  // of its process
    Clock::time_point resumed;
    std::string schedule;  // the kernel's account of its running, when first asked for after that
    bool has_warned_parent = false;
  };

  pid_t program_ = -1;
  bool traces_program_ = false;
  std::map<pid_t, Thread> threads_;
  size_t later_threads_ = 0;
  std::map<pid_t, pid_t> forkers_;  // for each process, the thread that gets its SIGCHLD
  Clock::time_point last_signal_;   // that a thread got, or that the end of a process has sent
  ProgramTraitsCache traits_;
  Waits waits_;
  JobControl job_control_;
  FailureRecorder recorder_;
};

}  // namespace gpuwhy::trace
