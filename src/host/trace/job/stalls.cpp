#include "host/trace/job/stalls.h"

#include <termios.h>

#include <set>

#include "core/facts/framework.h"
#include "host/trace/job/keys.h"
#include "host/trace/job/progress.h"

namespace gpuwhy::trace {
namespace {

using namespace std::chrono_literals;
using facts::Frame;
using Ticks = std::map<pid_t, std::int64_t>;

constexpr size_t kMostProcesses = 32;
constexpr int kMostCloseLooks = 8;

Ticks ticks_of(pid_t process) {
  constexpr size_t kUserTime = 11;
  Ticks ticks;
  for (const pid_t thread : os::ProcessFiles(process).threads()) {
    const std::string line = os::ProcessFiles(process).read("task/" + std::to_string(thread) + "/stat");
    const auto fields = base::words(line.substr(line.rfind(')') + 1));
    if (fields.size() > kUserTime + 1)
      ticks[thread] =
          base::leading_number(fields[kUserTime]).value_or(0) + base::leading_number(fields[kUserTime + 1]).value_or(0);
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
  const bool was_held = holder.hold(subject.thread, [&](const os::Registers& registers) {
    if (!subject.image) subject.image = std::make_unique<ProcessImage>(subject.thread);
    native = subject.image->stack(registers);
    python = python_stack(*subject.image, registers);
  });
  if (was_held && python.empty() && subject.thread != subject.process)
    holder.hold(subject.process,
                [&](const os::Registers& registers) { python = python_stack(*subject.image, registers); });
  return was_held;
}

// A loop that spins soon comes back to a state that it was in. One that computes never does, even on a single line.
bool is_computing(const Subject& subject, const Holder& holder) {
  constexpr int kLooks = 24;
  std::set<std::pair<size_t, std::string>> states;
  for (int look = 0; look < kLooks; ++look) {
    // Two looks are alike as well if it got no processor between them.
    const std::int64_t ticks = ticks_of(subject.process)[subject.thread];
    for (const auto limit = Clock::now() + 1s; ticks_of(subject.process)[subject.thread] == ticks; holder.wait(5ms)) {
      if (Clock::now() > limit) return true;
    }
    std::pair<size_t, std::string> state;
    const auto note = [&](const os::Registers& registers) {
      const auto values = os::in_dwarf_order(registers);
      state = {memory_digest(subject.process), {reinterpret_cast<const char*>(values.data()), sizeof values}};
    };
    if (!holder.hold(subject.thread, note)) state.first = memory_digest(subject.process);
    if (!states.insert(state).second) return false;
  }
  return true;
}

// CUDA and NCCL wait by spinning, and count and read the clock as they do.
bool may_wait_for_gpu(const facts::Stall& stall, const ProcessContext& context) {
  const auto is_cudas = [](const Frame& frame) { return facts::is_cuda_library(base::file_name(frame.module)); };
  return stall.frames.empty() ? context.uses_cuda() : std::ranges::any_of(stall.frames, is_cudas);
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

// A server may wait for a key among much else, and can hang all the same.
bool waits_for_keyboard(pid_t process) {
  const std::vector<int> awaited = awaited_descriptors(process);
  return awaited.size() == 1 &&
         base::starts_with_any(os::ProcessFiles(process).link("fd/" + std::to_string(awaited[0])),
                               {"/dev/pts/", "/dev/tty", "/dev/console"});
}

facts::Activity activity_of(const Subject& subject, const ProcessContext& context, const Holder& holder,
                            int& close_looks_left) {
  if (subject.is_busy && !may_wait_for_gpu(subject.stall, context) && close_looks_left-- > 0)
    return is_computing(subject, holder) ? facts::Activity::kWorking : facts::Activity::kSpinning;
  if (has_moved(subject.stall)) return facts::Activity::kWorking;
  return subject.is_busy ? facts::Activity::kSpinning : facts::Activity::kBlocked;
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
    samples.has_stacks |= take_stacks(subject, holder, subject.stall.frames, subject.stall.python_frames);
  }
  int close_looks_left = kMostCloseLooks;
  for (Subject& subject : subjects) {
    ProcessContext context = context_of(subject.process, subject.image.get());
    if (context.executable.empty()) continue;
    subject.stall.process = context.process;
    subject.stall.activity = activity_of(subject, context, holder, close_looks_left);
    samples.stalls.push_back(std::move(subject.stall));
    if (!samples.context || (context.uses_cuda() && !samples.context->uses_cuda()))
      samples.context = std::move(context);
  }
  return samples;
}

bool is_paused(const std::vector<pid_t>& processes) {
  // A prompt that edits its own line, as IPython's does, waits in an event loop with the terminal in raw mode.
  termios modes{};
  if (tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &modes) == 0 && (modes.c_lflag & ICANON) == 0)
    return true;
  return std::ranges::any_of(processes, [](pid_t process) {
    return base::lower(os::ProcessFiles(process).status("State")).starts_with('t') || waits_for_keyboard(process);
  });
}

}  // namespace gpuwhy::trace
