#include "host/trace/job/sleep_clock.h"

#include <ctime>

#include "host/os/process_files.h"

namespace gpuwhy::trace {
namespace {

std::uint64_t sleep_count(pid_t thread) {
  return os::ProcessFiles(thread).number("status", "voluntary_ctxt_switches").value_or(0);
}

std::chrono::nanoseconds own_processor_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void SleepClock::look_if_due() {
  // With many threads the looks become rarer, so that they take a fixed share of a processor.
  constexpr int kPausePerCost = 200;
  if (Clock::now() < next_due()) return;
  const auto start = own_processor_time();
  for (auto& [thread, sleep] : sleeps_) {
    const std::uint64_t count = sleep_count(thread);
    if (count == sleep.count) continue;
    const auto blocked = os::ProcessFiles(thread).blocked_call();
    sleep = {count, blocked ? blocked->call : os::SystemCall(), Clock::now()};
  }
  due_ = Clock::now() + std::max<Clock::duration>(kShortestPause, (own_processor_time() - start) * kPausePerCost);
}

Clock::time_point SleepClock::start_of(pid_t thread, const os::SystemCall& call, int stops) const {
  const auto found = sleeps_.find(thread);
  // Each stop counts as a sleep too.
  const bool is_same =
      found != sleeps_.end() && found->second.call == call && sleep_count(thread) == found->second.count + stops;
  return is_same ? found->second.since : Clock::now();
}

}  // namespace gpuwhy::trace
