#include "trace/job/job.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>

#include "facts/text.h"
#include "trace/job/set_id.h"

namespace gpuwhy::trace {
namespace {

using namespace std::chrono_literals;

constexpr long kThreadOptions = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;
constexpr long kProcessOptions = kThreadOptions | PTRACE_O_TRACEEXIT;
constexpr auto kGrace = 3s;

bool is_stop_signal(int signal) { return facts::includes(std::array{SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU}, signal); }
bool is_process(pid_t thread) { return syscall(SYS_tgkill, thread, thread, 0) == 0; }

sigset_t all_signals() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

}  // namespace

Job::Job(const JobCommand& command) {
  const sigset_t all = all_signals();
  sigprocmask(SIG_SETMASK, &all, &inherited_mask_);
  // An inherited SIG_IGN would make the kernel discard the program's status.
  const struct sigaction by_default {};
  sigaction(SIGCHLD, &by_default, &inherited_child_action_);
  std::array ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) program_ = fork();
  if (program_ < 0) {
    start_error_ = errno;
    status_ = 0;
    return;
  }
  os::Descriptor channel(ends[0]);
  if (program_ == 0) {
    channel = os::Descriptor();
    become(command, ends[1]);
  }
  close(ends[1]);
  output_.let_go();
  is_traced_ = command.may_trace && ptrace(PTRACE_SEIZE, program_, nullptr, kProcessOptions) == 0;
  if (!is_traced_) bystander_.emplace();
  send(channel.number(), &is_traced_, 1, MSG_NOSIGNAL);
  // The exec closes the other end. Until then the program may stop for a signal, and so must be served.
  while (recv(channel.number(), &start_error_, sizeof start_error_, MSG_DONTWAIT) < 0 && errno == EAGAIN)
    serve(Clock::now() + 1ms);
}

void Job::become(const JobCommand& command, int channel) const {
  bool is_traced = false;
  if (read(channel, &is_traced, 1) != 1) _exit(127);
  channel = fcntl(channel, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  output_.connect();
  for (const auto& [name, value] : command.change.variables)
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  if (rlimit limit{}; command.change.raise_address_limit && getrlimit(RLIMIT_AS, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_AS, &limit);
  }
  // Without a tracer, only Python itself can tell where it crashed.
  if (!is_traced && (command.may_trace || facts::file_name(command.arguments.front()).starts_with("python")))
    setenv("PYTHONFAULTHANDLER", "1", 0);
  sigaction(SIGCHLD, &inherited_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
  std::vector<std::string> arguments = command.arguments;
  execvp(arguments.front().c_str(), os::pointers_to(arguments).data());
  const int error = errno;
  send(channel, &error, sizeof error, MSG_NOSIGNAL);
  _exit(127);
}

bool Job::wait(std::optional<Clock::duration> silence) {
  const Clock::duration glance = silence ? std::clamp<Clock::duration>(*silence / 8, 20ms, 5s) : 1h;
  std::uint64_t progress = output_.progress();
  Clock::duration silent{};
  while (!status_) {
    for (const auto until = Clock::now() + glance; !status_ && Clock::now() < until;) serve(until);
    if (!silence || status_) continue;
    const std::uint64_t earlier = std::exchange(progress, output_.progress());
    if (earlier != progress || output_.is_held_up() || aside_ > 0) {
      silent = {};
    } else if (progress != reported_progress_ && !is_paused(os::family_of(program_))) {
      // By glances, not by the clock: the time for which we were stopped ourselves does not count.
      silent += glance;
    }
    if (silent < *silence) continue;
    reported_progress_ = progress;
    return false;
  }
  return true;
}

// Returns after the first signal or batch of events.
void Job::serve(Clock::time_point until) {
  const auto left = std::chrono::nanoseconds(
      std::max<Clock::duration>(std::min(until, forwarder_.next_due().value_or(until)) - Clock::now(), {}));
  const timespec timeout{left / 1s, (left % 1s).count()};
  const sigset_t all = all_signals();
  siginfo_t signal{};
  if (sigtimedwait(&all, &signal, &timeout) > 0 && signal.si_signo != SIGCHLD) on_own_signal(signal);
  // Events come in bursts, and waking from sleep for each would cost more than this short watch.
  const auto limit = Clock::now() + 5ms;
  for (auto last = Clock::now(); !(status_ && aside_ < 0) && Clock::now() < std::min(last + 100us, limit);) {
    if (reap()) last = Clock::now();
    sched_yield();
  }
  while (const auto shared = bystander_ ? bystander_->next_signal() : std::nullopt) {
    if (getpgid(program_) == getpgrp()) forwarder_.on_programs(*shared);
  }
  if (!status_) forwarder_.forward_due(program_);
  follow_stop();
}

bool Job::reap() {
  int status = 0;
  bool found = false;
  for (pid_t thread = 0; (thread = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0; found = true)
    on_event(thread, status);
  return found;
}

void Job::on_event(pid_t thread, int status) {
  if (WIFSTOPPED(status)) return on_stop(thread, status);
  if (thread == program_) is_stopped_ = false;
  if (WIFCONTINUED(status)) return;
  witness_.forget(thread);
  saw_sigkill_ |= WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  if (thread == program_) status_ = status;
  if (thread != aside_) return;
  aside_ = -1;
  // Its report may have gone to the job's own file, and is no word of the job's.
  output_.forget_files();
  if (reported_progress_) reported_progress_ = output_.progress();
}

void Job::on_stop(pid_t thread, int status) {
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  siginfo_t details{};
  if (event == 0 && signal != SIGCHLD && ptrace(PTRACE_GETSIGINFO, thread, nullptr, &details) != 0) {
    // One that we do not trace has stopped.
    return note_stop(thread, signal);
  }
  if (event == PTRACE_EVENT_STOP) {
    note_stop(thread, signal);
    if (is_stop_signal(signal)) return void(ptrace(PTRACE_LISTEN, thread, nullptr, nullptr));
    // The end of a thread is of no interest, and a stop there would add a third to its cost.
    ptrace(PTRACE_SETOPTIONS, thread, nullptr, is_process(thread) ? kProcessOptions : kThreadOptions);
  } else if (event == PTRACE_EVENT_EXEC) {
    witness_.forget(thread);
    if (release_if_privileged(thread)) return;
  } else if (unsigned long ending = 0; event == PTRACE_EVENT_EXIT) {
    if (ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &ending) == 0 && ending != 0)
      witness_.on_failure(thread, static_cast<int>(ending));
  } else if (event == 0 && signal != SIGCHLD) {
    witness_.on_signal(thread, details, program_);
    if (syscall(SYS_tgkill, program_, thread, 0) == 0) forwarder_.on_programs(details);
  }
  ptrace(PTRACE_CONT, thread, nullptr, event == 0 ? signal : 0);
}

void Job::on_own_signal(const siginfo_t& signal) {
  if (status_) {
    if (aside_ > 0 && facts::includes(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT}, signal.si_signo))
      kill(aside_, SIGKILL);
    return;
  }
  if (is_stop_signal(signal.si_signo) || signal.si_signo == SIGCONT)
    stop_signal_ = signal.si_signo == SIGCONT ? 0 : signal.si_signo;
  if (signal.si_signo != SIGWINCH) return forwarder_.on_ours(signal);
  // The program may have asked for the size before it was copied, so it is told again.
  output_.copy_window_size();
  kill(program_, SIGWINCH);
}

void Job::note_stop(pid_t thread, int signal) {
  if (thread != program_) return;
  is_stopped_ = is_stop_signal(signal);
  if (!is_stopped_ || signal == SIGSTOP) return;
  // An editor suspends itself, and the user then wants the prompt.
  const os::Descriptor terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC));
  if (tcgetpgrp(terminal.number()) == getpgrp()) stop_signal_ = signal;
}

// The shell sees only us. But if we stopped whenever the program did, a SIGCONT to it alone could not wake it.
void Job::follow_stop() {
  if (!is_stopped_ || stop_signal_ == 0) return;
  output_.flush();
  sigset_t just_this;
  sigemptyset(&just_this);
  sigaddset(&just_this, stop_signal_);
  raise(std::exchange(stop_signal_, 0));
  sigprocmask(SIG_UNBLOCK, &just_this, nullptr);
  sigprocmask(SIG_BLOCK, &just_this, nullptr);
}

Samples Job::sample_stalls(Clock::duration interval) {
  const auto hold = [this](pid_t thread, const std::function<void()>& look) {
    const auto status = interrupt(thread);
    if (status && WIFSTOPPED(*status)) look();
    if (status) on_event(thread, *status);
    return status && WIFSTOPPED(*status);
  };
  const auto wait = [this](Clock::duration time) {
    for (const auto until = Clock::now() + time; Clock::now() < until;) serve(until);
  };
  return sample(os::family_of(program_), {hold, wait}, interval);
}

void Job::end() {
  std::vector<pid_t> family = os::family_of(program_);
  for (const int signal : {SIGTERM, SIGKILL}) {
    for (const pid_t process : family) kill(process, signal);
    for (const auto limit = Clock::now() + kGrace; !(family.empty() && status_) && Clock::now() < limit;) {
      serve(Clock::now() + 20ms);
      reap();
      // Untraced, one whose parent has died is no longer found as a descendant.
      std::erase_if(family, [](pid_t process) { return os::ProcessFiles(process).link("exe").empty(); });
      for (const pid_t process : os::family_of(status_ ? -1 : program_)) {
        if (!facts::includes(family, process)) family.push_back(process);
      }
    }
  }
}

void Job::start_aside(const std::function<void()>& work) {
  finish_aside();
  aside_ = fork();
  if (aside_ > 0) return;
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
  work();
  if (aside_ == 0) _exit(0);
}

void Job::finish_aside() {
  while (aside_ > 0) serve(Clock::now() + 1s);
}

}  // namespace gpuwhy::trace
