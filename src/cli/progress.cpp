#include "cli/progress.h"

#include <fmt/format.h>

#include <csignal>

#include "cli/output.h"
#include "host/os/process.h"

namespace gpuwhy::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";
volatile std::sig_atomic_t interrupted = 0;

bool can_redraw() { return isatty(STDERR_FILENO) != 0 && os::value_of(os::current_environment(), "TERM") != "dumb"; }

}  // namespace

ProgressLine::~ProgressLine() {
  if (!part_.empty() && can_redraw()) os::write_all(STDERR_FILENO, kClearLine);
}

void ProgressLine::show(const std::string& part, double share, const std::string& count) {
  constexpr size_t kWidth = 20;
  const bool is_new = std::exchange(part_, part) != part;
  const auto filled = static_cast<size_t>(std::clamp(share, 0.0, 1.0) * kWidth);
  if (can_redraw()) {
    os::write_all(STDERR_FILENO, fmt::format("{}[{}{}] {} {}", kClearLine, std::string(filled, '#'),
                                             std::string(kWidth - filled, '.'), part, count));
  } else if (is_new) {
    tell(part);
  }
}

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = SA_RESETHAND;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    if (sigaction(signal, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
      sigaction(signal, &action, nullptr);
  }
}

bool is_interrupted() { return interrupted != 0; }

}  // namespace gpuwhy::cli
