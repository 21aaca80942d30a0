#include "host/trace/job/failure_recorder.h"

#include <sys/wait.h>

#include "core/base/strings.h"
#include "host/trace/supervisor.h"

namespace gpuwhy::trace {

using namespace std::chrono_literals;

bool FailureRecorder::is_stale() const { return Clock::now() - kept_at_ > 60s; }

bool FailureRecorder::is_outweighed_by(pid_t thread, bool is_in_program) const {
  return crash_context_ && !crash_context_->uses_cuda() &&
         (is_in_program || ProcessContext{.mapped = os::ProcessFiles(thread).mapped_files()}.uses_cuda());
}

void FailureRecorder::on_signal(pid_t thread, const siginfo_t& signal, pid_t program) {
  if (!is_crash(signal.si_signo)) return;
  const os::ProcessFiles files(thread);
  if (files.status_has_signal("SigCgt", signal.si_signo)) {
    // A JVM takes thousands of these, so no stack is taken until one proves fatal.
    const auto registers = registers_of(thread);
    if (registers && (signal.si_code > 0 || !handled_.contains(thread)))
      handled_.insert_or_assign(thread, Fault{signal, *registers});
  } else if (files.status_has_signal("SigIgn", signal.si_signo)) {
    return;
  } else if (const bool is_in_program = files.status_id("Tgid") == program;
             crash_ && !is_stale() && !is_outweighed_by(thread, is_in_program)) {
    ++later_crashes_;
  } else {
    record(thread, signal);
    is_crash_in_program_ = is_in_program;
  }
}

void FailureRecorder::record(pid_t thread, const siginfo_t& signal) {
  ProcessImage image(thread);
  facts::Crash crash{.program = "program", .frames = image.stack(thread), .origin = {"the crash"}};
  siginfo_t cause = signal;
  // A handler that gives up dies with the real fault further up its stack. An unwinder stops at address 0.
  if (const auto earlier = handled_.find(thread); earlier != handled_.end()) {
    const os::Address place = os::program_counter(earlier->second.registers);
    if (place == 0 || std::ranges::find(crash.frames, place, &facts::Frame::address) != crash.frames.end()) {
      cause = earlier->second.signal;
      crash.frames = image.stack(earlier->second.registers);
    }
  }
  crash.signal = signal_name(cause.si_signo);
  if (cause.si_code > 0 && cause.si_code != SI_KERNEL)
    crash.fault_address = reinterpret_cast<std::uintptr_t>(cause.si_addr);
  if (const auto registers = registers_of(thread)) crash.python_frames = python_stack(image, *registers);
  ProcessContext context = context_of(thread, &image);
  if (!crash.frames.empty() && crash.frames.front().address == 0)
    context.unloadable = unloadable_libraries(thread, image.memory());
  crash.process = context.process;
  crash_ = std::move(crash);
  crash_context_ = std::move(context);
  later_crashes_ = 0;
  kept_at_ = Clock::now();
}

void FailureRecorder::on_failure(pid_t process, int status) {
  if ((crash_context_ && crash_context_->uses_cuda()) || !WIFEXITED(status) ||
      (exit_context_ && exit_context_->uses_cuda() && !is_stale()))
    return;
  ProcessContext context = context_of(process);
  // A wrapper fails after the program that it started, and tells less.
  const auto is_python = [](const ProcessContext& one) {
    return base::file_name(one.executable).starts_with("python");
  };
  const bool is_wrapper = exit_context_ && !is_stale() &&
                          (is_python(*exit_context_) || base::file_name(context.executable).ends_with("sh"));
  if (context.uses_cuda()) {
    ProcessImage image(process);
    context = context_of(process, &image);
  } else if (is_wrapper) {
    return;
  }
  exit_context_ = std::move(context);
  kept_at_ = Clock::now();
}

}  // namespace gpuwhy::trace
