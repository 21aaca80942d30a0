#include "host/trace/job/set_id.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <climits>

#include "host/trace/job/call_injector.h"
#include "host/trace/process_image.h"

namespace gpuwhy::trace {
namespace {

// The kernel leaves a program its rights under a tracer that has this one.
bool may_trace_anything() {
  static const auto kRights = os::ProcessFiles(getpid()).number("status", "CapEff", 16).value_or(0);
  return (kRights >> CAP_SYS_PTRACE & 1) != 0;
}

// A tracer cannot write into a program that it may not read. But the process can hand the kernel a word and ask for
// it back, and the exec forgets what it handed over.
bool store(CallInjector& injector, os::Address address, std::string_view text) {
  constexpr std::uint64_t kListSize = 3 * sizeof(os::Address);
  for (size_t at = 0; at <= text.size(); at += sizeof(os::Address)) {
    os::Address word = 0;
    text.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    const os::Address place = address + at;
    if (injector.call({SYS_set_robust_list, {word, kListSize}}) != 0 ||
        injector.call({SYS_get_robust_list, {0, place, address - sizeof word}}) != 0)
      return false;
  }
  return true;
}

}  // namespace

bool may_have_lost_rights(pid_t process) {
  if (may_trace_anything()) return false;
  const std::string path = os::ProcessFiles(process).path("exe");
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return errno == EACCES;
  return (status.st_mode & (S_ISUID | S_ISGID)) != 0 || getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
}

void prepare_second_exec(pid_t process) {
  constexpr auto kHere = static_cast<std::uint64_t>(AT_FDCWD);
  constexpr os::Address kRoomForLoader = 32 << 10;
  const auto registers = registers_of(process);
  if (!registers) return;
  // None of the program has run: its stack holds the number of arguments, then they, then the variables.
  const os::Address arguments = os::stack_pointer(*registers) + sizeof(os::Address);
  const auto count = std::ranges::count(os::ProcessFiles(process).read("cmdline"), '\0');
  const os::Address variables = arguments + (count + 1) * sizeof(os::Address);
  const os::Address path = arguments - kRoomForLoader;
  const os::Address link = path + PATH_MAX;
  // Its first call, which only asks where the heap is, shows us an instruction that makes calls.
  CallInjector injector(process);
  if (count == 0 || !injector.finish_next_call() || !store(injector, link, "/proc/self/exe")) return;
  const long length = injector.call({SYS_readlinkat, {kHere, link, path, PATH_MAX - 2 * sizeof(os::Address)}});
  // The stack was fresh, so a zero follows the path.
  if (length > 0 && injector.call({SYS_faccessat, {kHere, path, X_OK}}) == 0)
    injector.leave_before({SYS_execve, {path, arguments, variables}});
}

}  // namespace gpuwhy::trace
