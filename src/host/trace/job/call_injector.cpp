#include "host/trace/job/call_injector.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "host/trace/process_image.h"

namespace gpuwhy::trace {
namespace {

constexpr int kCallStop = SIGTRAP | 0x80;

// The signal and event of the thread's next stop. Its end is left for the supervisor to find.
std::optional<int> next_stop_of(pid_t thread) {
  constexpr int kRoundsPerCheck = 256;
  // A blocking wait would never return for a first thread that was killed, while the others are not reaped.
  for (int round = 1;; ++round, sched_yield()) {
    siginfo_t found{};
    if (waitid(P_PID, thread, &found, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0) return std::nullopt;
    if (found.si_pid == thread) {
      const int event = found.si_status >> 8;
      if (found.si_code != CLD_TRAPPED || (event != 0 && event != PTRACE_EVENT_STOP)) return std::nullopt;
      waitpid(thread, nullptr, WNOHANG | __WALL);
      return found.si_status;
    }
    if (round % kRoundsPerCheck == 0 && os::ProcessFiles(thread).status("State").starts_with('Z')) return std::nullopt;
  }
}

}  // namespace

bool is_call_stop(int status) { return status >> 8 == kCallStop; }

CallInjector::CallInjector(pid_t thread) : thread_(thread), registers_(registers_of(thread)) {
  const std::uint64_t all = ~std::uint64_t{0};
  if (!registers_ || ptrace(PTRACE_GETSIGMASK, thread, sizeof mask_, &mask_) != 0 ||
      ptrace(PTRACE_SETSIGMASK, thread, sizeof all, &all) != 0)
    registers_.reset();
}

CallInjector::~CallInjector() {
  if (!registers_) return;
  set_registers(thread_, *registers_);
  ptrace(PTRACE_SETSIGMASK, thread_, sizeof mask_, &mask_);
  if (owes_stop_) kill(thread_, SIGSTOP);
}

bool CallInjector::step() {
  for (int signal = 0; registers_ && ptrace(PTRACE_SYSCALL, thread_, nullptr, signal) == 0;) {
    const auto stop = next_stop_of(thread_);
    if (!stop) break;
    if (*stop == kCallStop) return true;
    const bool is_signal = *stop >> 8 == 0 && *stop != SIGSTOP;
    // With all others blocked, a signal is a fault. Any other stop but our own trap is a part of being stopped.
    signal = is_signal ? *stop : 0;
    owes_stop_ |= !is_signal && (*stop & 0xFF) != SIGTRAP;
  }
  registers_.reset();
  return false;
}

bool CallInjector::finish_next_call() {
  for (bool has_entered = false; step();) {
    registers_ = registers_of(thread_);
    if (has_entered) return registers_.has_value();
    has_entered = registers_ && os::is_entering_call(*registers_);
  }
  return false;
}

long CallInjector::call(const os::SystemCall& call) {
  if (!registers_) return -ESRCH;
  os::Registers registers = *registers_;
  os::call_again(registers, call);
  const bool has_entered = set_registers(thread_, registers) && step();
  const auto after = has_entered && step() ? registers_of(thread_) : std::nullopt;
  return after ? os::result_of_call(*after) : -ESRCH;
}

void CallInjector::leave_before(const os::SystemCall& call) {
  if (registers_) os::call_again(*registers_, call);
}

}  // namespace gpuwhy::trace
