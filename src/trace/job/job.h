// The user's program, with all its threads and descendants, under a supervisor that it should not notice.
#pragma once

#include "trace/job/bystander.h"
#include "trace/job/output.h"
#include "trace/job/signal_forwarder.h"
#include "trace/job/stalls.h"
#include "trace/job/witness.h"

namespace gpuwhy::trace {

struct JobCommand {
  std::vector<std::string> arguments;
  facts::Change change;
  bool may_trace = true;
};

// It takes over this process's signals and children for good.
class Job {
 public:
  explicit Job(const JobCommand& command);

  // Serves the job until the program ends, which gives true, or until it has been silent for this long.
  bool wait(std::optional<Clock::duration> silence);
  Samples sample_stalls(Clock::duration interval);
  // TERM, a short grace, KILL.
  void end();
  // Runs this in a process of its own, while the job is served on.
  void start_aside(const std::function<void()>& work);
  void finish_aside();

  int start_error() const { return start_error_; }
  bool is_traced() const { return is_traced_; }
  // As waitpid gives it, once the program has ended.
  int status() const { return status_.value_or(0); }
  bool lost_a_process_to_sigkill() const { return saw_sigkill_; }
  bool has_been_silent() const { return reported_progress_.has_value(); }
  const Witness& witness() const { return witness_; }
  JobOutput& output() { return output_; }

 private:
  [[noreturn]] void become(const JobCommand& command, int channel) const;
  void serve(Clock::time_point until);
  bool reap();
  void on_event(pid_t thread, int status);
  void on_stop(pid_t thread, int status);
  void on_own_signal(const siginfo_t& signal);
  void note_stop(pid_t thread, int signal);
  void follow_stop();

  JobOutput output_;
  sigset_t inherited_mask_{};
  struct sigaction inherited_child_action_ {};
  pid_t program_ = -1;
  pid_t aside_ = -1;
  int start_error_ = 0;
  bool is_traced_ = false;
  std::optional<int> status_;
  bool saw_sigkill_ = false;
  bool is_stopped_ = false;
  int stop_signal_ = 0;  // the one that we got, and have yet to obey
  std::optional<std::uint64_t> reported_progress_;
  SignalForwarder forwarder_;
  std::optional<Bystander> bystander_;
  Witness witness_;
};

}  // namespace gpuwhy::trace
