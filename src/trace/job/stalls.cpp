#include "trace/job/stalls.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <termios.h>

#include <thread>

#include "facts/framework.h"

namespace gpuwhy::trace {
namespace {

using namespace std::chrono_literals;
using facts::Frame;
using Ticks = std::map<pid_t, std::int64_t>;

constexpr size_t kMostProcesses = 32;

Ticks ticks_of(pid_t process) {
  constexpr size_t kUserTime = 11;
  Ticks ticks;
  for (const pid_t thread : os::ProcessFiles(process).threads()) {
    const std::string line = os::ProcessFiles(process).read("task/" + std::to_string(thread) + "/stat");
    const auto fields = facts::words(line.substr(line.rfind(')') + 1));
    if (fields.size() > kUserTime + 1)
      ticks[thread] = facts::leading_number(fields[kUserTime]).value_or(0) +
                      facts::leading_number(fields[kUserTime + 1]).value_or(0);
  }
  return ticks;
}

struct Subject {
  pid_t process = 0;
  pid_t thread = 0;
  Ticks ticks;
  bool is_busy = false;
  std::unique_ptr<ProcessImage> image;
  facts::Stall stall;
};

// The busiest thread, if one is busy. On a crowded machine it may get only a small part of a processor.
void choose_thread(Subject& subject, Clock::duration interval) {
  constexpr double kBusyShare = 0.15;
  auto most = static_cast<std::int64_t>(std::chrono::duration<double>(interval).count() *
                                        static_cast<double>(sysconf(_SC_CLK_TCK)) * kBusyShare);
  for (const auto& [thread, ticks] : ticks_of(subject.process)) {
    if (ticks - subject.ticks[thread] <= most) continue;
    most = ticks - subject.ticks[thread];
    subject.thread = thread;
    subject.is_busy = true;
  }
}

bool take_stacks(Subject& subject, const Holder& holder, std::vector<Frame>& native, std::vector<Frame>& python) {
  const bool was_held = holder.hold(subject.thread, [&] {
    if (!subject.image) subject.image = std::make_unique<ProcessImage>(subject.thread);
    native = subject.image->stack(subject.thread);
    python = python_stack(*subject.image, subject.thread);
  });
  if (was_held && python.empty() && subject.thread != subject.process)
    holder.hold(subject.process, [&] { python = python_stack(*subject.image, subject.process); });
  return was_held;
}

// A loop that waits is in the same call both times, though not at the same instruction.
bool has_moved(const facts::Stall& stall) {
  const auto same_line = [](const Frame& one, const Frame& other) {
    return one.module == other.module && one.line == other.line;
  };
  if (!stall.python_frames.empty())
    return !std::ranges::equal(stall.python_frames, stall.earlier_python_frames, same_line);
  const auto [outer, _] = std::mismatch(
      stall.frames.rbegin(), stall.frames.rend(), stall.earlier_frames.rbegin(), stall.earlier_frames.rend(),
      [](const Frame& one, const Frame& other) { return one.address == other.address; });
  constexpr long kLoopDepth = 4;
  return stall.frames.rend() - outer > kLoopDepth;
}

bool is_terminal(const os::ProcessFiles& files, std::int64_t number) {
  return facts::starts_with_any(files.link("fd/" + std::to_string(number)), {"/dev/pts/", "/dev/tty", "/dev/console"});
}

bool waits_for_keyboard(pid_t process) {
  const os::ProcessFiles files(process);
  const auto call = facts::words(files.read("syscall"));
  if (call.size() < 3) return false;
  const auto argument = [&](size_t index) { return facts::leading_number(call[index].substr(2), 16).value_or(-1); };
  const int number = facts::leading_int(call[0]).value_or(-1);
  if (number == SYS_read) return is_terminal(files, argument(1));
  if (facts::includes(os::kSelectCalls, number)) return argument(1) == 1 && is_terminal(files, 0);
  return facts::includes(os::kPollCalls, number) && argument(2) == 1 &&
         is_terminal(files, os::ProcessMemory(process).number<int>(argument(1)));
}

}  // namespace

Samples sample(const std::vector<pid_t>& processes, const Holder& holder, Clock::duration interval) {
  std::vector<Subject> subjects;
  subjects.reserve(processes.size());
  for (const pid_t process : processes) subjects.push_back({process, process, ticks_of(process)});
  holder.wait(interval / 2);
  for (Subject& subject : subjects) choose_thread(subject, interval / 2);
  std::ranges::stable_sort(subjects, std::greater(), &Subject::is_busy);
  subjects.resize(std::min(subjects.size(), kMostProcesses));

  Samples samples;
  for (Subject& subject : subjects)
    take_stacks(subject, holder, subject.stall.earlier_frames, subject.stall.earlier_python_frames);
  holder.wait(interval / 2);
  for (Subject& subject : subjects) {
    facts::Stall& stall = subject.stall;
    samples.has_stacks |= take_stacks(subject, holder, stall.frames, stall.python_frames);
    Scene scene = scene_of(subject.process, subject.image.get());
    if (scene.executable.empty()) continue;
    stall.process = scene.process;
    stall.activity = has_moved(stall)  ? facts::Activity::kWorking
                     : subject.is_busy ? facts::Activity::kSpinning
                                       : facts::Activity::kBlocked;
    samples.stalls.push_back(std::move(stall));
    if (!samples.scene || (scene.uses_cuda() && !samples.scene->uses_cuda())) samples.scene = std::move(scene);
  }
  return samples;
}

std::optional<int> interrupt(pid_t thread) {
  if (ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) != 0) return std::nullopt;
  for (const auto limit = Clock::now() + 300ms; Clock::now() < limit; std::this_thread::sleep_for(200us)) {
    if (int status = 0; waitpid(thread, &status, WNOHANG | __WALL) == thread) return status;
  }
  return std::nullopt;
}

Holder attaching_holder() {
  const auto hold = [](pid_t thread, const std::function<void()>& look) {
    const auto status = ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) == 0 ? interrupt(thread) : std::nullopt;
    if (!status || !WIFSTOPPED(*status)) return false;
    look();
    // A signal that came in between is not ours to swallow.
    ptrace(PTRACE_DETACH, thread, nullptr, *status >> 16 == 0 ? WSTOPSIG(*status) : 0);
    return true;
  };
  return {hold, [](Clock::duration time) { std::this_thread::sleep_for(time); }};
}

bool is_paused(const std::vector<pid_t>& processes) {
  // A prompt that edits its own line, as IPython's does, waits in an event loop with the terminal in raw mode.
  termios modes{};
  if (tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &modes) == 0 && (modes.c_lflag & ICANON) == 0)
    return true;
  return std::ranges::any_of(processes, [](pid_t process) {
    return facts::lower(os::ProcessFiles(process).status("State")).starts_with('t') || waits_for_keyboard(process);
  });
}

}  // namespace gpuwhy::trace
