#include "host/trace/supervisor.h"

#include <poll.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "core/base/strings.h"
#include "host/trace/process_image.h"

namespace gpuwhy::trace {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxOutput = 65536;
constexpr auto kTimeToStop = 100ms;
constexpr auto kTimeToDie = 500ms;

// Appends what can be read now, and closes the descriptor at its end.
void drain(os::Descriptor& source, std::string& text) {
  std::array<char, 16384> buffer;
  // A child that prints without end must not keep us from its deadline.
  for (int round = 0; source.is_open() && round < 64; ++round) {
    const ssize_t count = read(source.number(), buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count <= 0) source = os::Descriptor();
    if (count > 0) text.append(buffer.data(), count);
  }
}

}  // namespace

void Supervisor::wait_until(Clock::time_point limit) {
  std::vector<pollfd> watched{{signals_.number(), POLLIN, 0}};
  for (const Supervised* probe : probes_) {
    watched.push_back({probe->child_.channel.number(), POLLIN, 0});
    watched.push_back({probe->child_.output.number(), POLLIN, 0});
  }
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(limit - Clock::now());
  poll(watched.data(), watched.size(), static_cast<int>(std::clamp(left, 0ms, 1000ms).count()));
  signals_.clear();
  for (Supervised* probe : probes_) {
    probe->reap();
    probe->listen();
  }
}

Supervised::Supervised(Supervisor& supervisor, const os::Command& command, Clock::duration step_limit,
                       Listener listener)
    : supervisor_(supervisor),
      child_(os::start_paused(command)),
      step_limit_(step_limit),
      listener_(std::move(listener)) {
  if (child_.pid < 0) {
    ending_ = {.kind = Ending::Kind::kNotStarted, .status = child_.error};
    ended_ = killed_ = true;
    return;
  }
  supervisor_.probes_.push_back(this);
  ending_.traced = ptrace(PTRACE_SEIZE, child_.pid, nullptr, PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC) == 0;
  // The first byte releases the child; the second tells the probe whether it must take its own stack.
  send(std::string{'\1', ending_.traced ? '\1' : '\0'});
}

Supervised::~Supervised() {
  kill_all();
  std::erase(supervisor_.probes_, this);
}

void Supervised::send(std::string_view bytes) {
  if (bytes.empty()) return;
  ::send(child_.channel.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  step_started_ = Clock::now();
}

bool Supervised::has_ended(Clock::duration wait) {
  const auto limit = Clock::now() + wait;
  while (!ended_ && Clock::now() < limit) supervisor_.wait_until(limit);
  return ended_;
}

Ending Supervised::finish() {
  while (!ended_ && Clock::now() < deadline()) supervisor_.wait_until(deadline());
  if (!ended_) end_hang();
  kill_all();
  return ending_;
}

void Supervised::listen() {
  drain(child_.output, ending_.output);
  if (ending_.output.size() > kMaxOutput) ending_.output.resize(kMaxOutput);
  drain(child_.channel, pending_);
  size_t start = 0;
  for (size_t end = 0; (end = pending_.find('\n', start)) != std::string::npos; start = end + 1) {
    const std::string_view line = std::string_view(pending_).substr(start, end - start);
    if (base::starts_with_any(line, {"step ", "gpu "})) step_started_ = Clock::now();
    if (!hung_) send(listener_(line));
  }
  pending_.erase(0, start);
}

void Supervised::reap() {
  int status = 0;
  for (pid_t thread = 0; (thread = waitpid(-child_.pid, &status, WNOHANG | __WALL)) > 0;) {
    if (WIFSTOPPED(status)) {
      on_stop(thread, status);
    } else if (thread == child_.pid) {
      ended_ = true;
      ending_.status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
      if (!hung_ && WIFSIGNALED(status)) ending_.kind = Ending::Kind::kCrashed;
    }
  }
}

void Supervised::on_stop(pid_t thread, int status) {
  const int signal = (status >> 16) == 0 ? WSTOPSIG(status) : 0;
  // The signal is passed on in any case: a handler may deal with it, and then there was no crash.
  if ((is_crash(signal) || (hung_ && thread == child_.pid)) && ending_.frames.empty()) {
    ending_.frames = ProcessImage(thread).stack(thread);
    ending_.mapped = os::ProcessFiles(thread).mapped_files();
  }
  ptrace(PTRACE_CONT, thread, nullptr, signal);
}

void Supervised::end_hang() {
  hung_ = true;
  ending_.kind = Ending::Kind::kHung;
  ending_.waited = Clock::now() - step_started_;
  ending_.frames.clear();
  if (ending_.traced && ptrace(PTRACE_INTERRUPT, child_.pid, nullptr, nullptr) == 0) {
    const auto limit = Clock::now() + kTimeToStop;
    while (!ended_ && ending_.frames.empty() && Clock::now() < limit) supervisor_.wait_until(limit);
  }
}

void Supervised::kill_all() {
  if (std::exchange(killed_, true)) return;
  kill(-child_.pid, SIGKILL);
  ending_.stuck = !has_ended(kTimeToDie);
}

bool is_crash(int signal) {
  return base::includes(std::array{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGSYS, SIGTRAP}, signal);
}

std::string signal_name(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? std::string("SIG") + name : "signal " + std::to_string(signal);
}

}  // namespace gpuwhy::trace
