#include <poll.h>

#include <csignal>
#include <thread>

#include "cli/commands.h"
#include "cli/output.h"

namespace gpuwhy::cli {
namespace {

// On another machine nobody can end us, so we end when the time is up or the reader has gone. The probes die with us.
void end_within(double seconds) {
  constexpr int kOutOfTime = 124;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([seconds] {
    pollfd output{STDOUT_FILENO, 0, 0};
    poll(&output, 1, static_cast<int>(seconds * 1000));
    _exit(kOutOfTime);
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

int snapshot(const SnapshotOptions& options, report::Format format) {
  if (options.within_seconds > 0) end_within(options.within_seconds);
  const facts::Facts facts =
      options.test ? test_machine({.timeout_seconds = options.check.timeout_seconds}) : examine_here(options.check);
  const std::string text = report::snapshot(facts, format, identity(), GPUWHY_VERSION);
  options.file.empty() || options.file == "-" ? print(text) : save(options.file, text);
  return 0;
}

}  // namespace gpuwhy::cli
