// The supervisor runs probes under deadlines, and turns a crash or a hang into a result.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/facts/probe_run.h"
#include "host/os/process.h"
#include "host/trace/child_signals.h"

namespace gpuwhy::trace {

using Clock = std::chrono::steady_clock;

struct Ending {
  enum class Kind { kExited, kCrashed, kHung, kNotStarted };
  Kind kind = Kind::kExited;
  int status = 0;  // the exit status, the signal or the errno
  std::vector<facts::Frame> frames;
  std::vector<std::string> mapped;  // files, when the frames were taken
  std::string output;               // the start of what the child printed
  bool traced = false;
  bool stuck = false;  // it did not die when killed: it is inside the kernel
  Clock::duration waited{};
};

// Gets each line that the child sends, and returns the bytes to answer with, if any.
using Listener = std::function<std::string(std::string_view line)>;

class Supervised;

// While any of its probes is waited for, all of them make progress.
class Supervisor {
 public:
  // Returns as soon as any of them has done something.
  void wait_until(Clock::time_point limit);

 private:
  friend class Supervised;

  ChildSignals signals_;
  std::vector<Supervised*> probes_;
};

// One probe. Its threads are traced but never its children: the driver runs a set-uid helper, which a tracer would
// disarm. A line that starts with "step " or "gpu " restarts the step's deadline.
class Supervised {
 public:
  Supervised(Supervisor& supervisor, const os::Command& command, Clock::duration step_limit, Listener listener);
  Supervised(const Supervised&) = delete;
  Supervised& operator=(const Supervised&) = delete;
  ~Supervised();

  // Also restarts the deadline, as the probe was waiting for us.
  void send(std::string_view bytes);
  // Waits until the probe has ended, or for at most this long. True if it has.
  bool has_ended(Clock::duration wait);
  bool is_running() const { return !ended_ && Clock::now() < deadline(); }
  Ending finish();
  // Also ends whatever the probe started.
  void kill_all();
  pid_t id() const { return child_.pid; }

 private:
  friend class Supervisor;
  Clock::time_point deadline() const { return step_started_ + step_limit_; }
  void listen();
  void reap();
  void on_stop(pid_t thread, int status);
  void end_hang();

  Supervisor& supervisor_;
  os::Child child_;
  Clock::duration step_limit_;
  Listener listener_;
  Clock::time_point step_started_ = Clock::now();
  std::string pending_;
  Ending ending_;
  bool ended_ = false;
  bool hung_ = false;
  bool killed_ = false;
};

bool is_crash(int signal);
std::string signal_name(int signal);

}  // namespace gpuwhy::trace
