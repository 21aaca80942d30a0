// Looks twice at processes that seem to hang, and leaves them running.
#pragma once

#include <functional>

#include "core/facts/program.h"
#include "host/trace/job/process_context.h"
#include "host/trace/supervisor.h"

namespace gpuwhy::trace {

using Look = std::function<void(const os::Registers& registers)>;

// How threads are held still for a look, which depends on whether we trace them already.
struct Holder {
  // False if it could not be.
  std::function<bool(pid_t thread, const Look& look)> hold;
  std::function<void(Clock::duration)> wait;
};

struct Samples {
  std::vector<facts::Stall> stalls;
  std::optional<ProcessContext> context;  // of the first that uses CUDA, or else of the first
  bool has_stacks = false;
};

Samples sample(const std::vector<pid_t>& processes, const Holder& holder, Clock::duration interval);

// True if one of them is stopped, or waits for the keyboard.
bool is_paused(const std::vector<pid_t>& processes);

}  // namespace gpuwhy::trace
