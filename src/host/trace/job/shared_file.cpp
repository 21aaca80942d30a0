#include "host/trace/job/shared_file.h"

#include <fcntl.h>

#include <thread>

#include "core/base/strings.h"
#include "host/os/descriptor.h"
#include "host/os/process_files.h"
#include "host/os/root.h"

namespace gpuwhy::trace {
namespace {

using namespace std::chrono_literals;

bool is_open_on(const os::ProcessFiles& process, int descriptor, const struct stat& file) {
  const auto other = process.open_file(descriptor);
  return other && os::is_same_file(*other, file);
}

bool prints_to(const os::ProcessFiles& process, const struct stat& file) {
  return is_open_on(process, STDOUT_FILENO, file) || is_open_on(process, STDERR_FILENO, file);
}

bool holds(const os::ProcessFiles& process, const struct stat& file) {
  return std::ranges::any_of(os::Root().list(process.path("fd")), [&](const std::string& name) {
    return is_open_on(process, base::leading_int(name).value_or(-1), file);
  });
}

// It has only just started us, and may be about to start others.
void wait_until_asleep(const os::ProcessFiles& process) {
  const auto limit = std::chrono::steady_clock::now() + 50ms;
  while (base::starts_with_any(process.status("State"), {"R", "D"}) && std::chrono::steady_clock::now() < limit)
    std::this_thread::sleep_for(100us);
}

bool waits_for_child(const os::ProcessFiles& process) {
  return base::contains_any(process.read("wchan"), {"do_wait", "sigsuspend"});
}

}  // namespace

bool may_be_shared(int descriptor) {
  struct stat file {};
  if (fstat(descriptor, &file) != 0 || (fcntl(descriptor, F_GETFL) & O_APPEND) != 0) return true;
  // Any other can be shared only by inheritance, as writers that open it themselves overwrite each other.
  for (pid_t child = getpid(), id = getppid(); id > 0;) {
    const os::ProcessFiles parent(id);
    const bool is_holder = holds(parent, file);
    if (is_holder) wait_until_asleep(parent);
    if (prints_to(parent, file) && !waits_for_child(parent)) return true;
    for (const pid_t other : parent.children()) {
      if (other != child && prints_to(os::ProcessFiles(other), file)) return true;
    }
    if (!is_holder) break;
    child = std::exchange(id, parent.status_id("PPid"));
  }
  return false;
}

}  // namespace gpuwhy::trace
