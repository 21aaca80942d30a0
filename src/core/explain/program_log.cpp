#include "core/explain/program_log.h"

#include "core/text/story/story.h"

namespace gpuwhy::explain {

void add_log(const facts::Facts& log, facts::ProgramRun run, facts::Facts& machine) {
  for (facts::Sign sign : log.logs.signs) {
    if (sign.origin.strength == facts::Strength::kProse) continue;
    sign.origin.strength = facts::Strength::kProbed;
    run.signs.push_back(std::move(sign));
  }
  if (run.status == 0 && std::ranges::none_of(run.signs, text::is_trouble)) return;
  if (log.find_sign("crash") != nullptr) {
    facts::Crash crash =
        log.logs.crashes.empty() ? facts::Crash{.origin = log.find_sign("crash")->origin} : log.logs.crashes.front();
    if (!crash.frames.empty() && crash.frames.front().line) std::swap(crash.frames, crash.python_frames);
    crash.signal = crash.signal.empty() ? "SIGSEGV" : crash.signal;
    crash.program = "program";
    crash.process = run.name;
    machine.logs.crashes.insert(machine.logs.crashes.begin(), std::move(crash));
  }
  machine.job.program = std::move(run);
}

}  // namespace gpuwhy::explain
