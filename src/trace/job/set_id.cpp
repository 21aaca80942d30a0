#include "trace/job/set_id.h"

#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "trace/process_image.h"

namespace gpuwhy::trace {
namespace {

bool is_privileged(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return false;
  return (status.st_mode & (S_ISUID | S_ISGID)) != 0 || getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
}

bool write_words(pid_t process, os::Address address, std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(long)) {
    long word = 0;
    std::memcpy(&word, bytes.data() + at, std::min(sizeof word, bytes.size() - at));
    if (ptrace(PTRACE_POKEDATA, process, address + at, word) != 0) return false;
  }
  return true;
}

}  // namespace

bool release_if_privileged(pid_t process) {
  const os::ProcessFiles files(process);
  if (geteuid() == 0 || !is_privileged(files.path("exe"))) return false;
  auto registers = registers_of(process);
  if (!registers) return false;
  // None of the program has run: its stack holds the number of arguments, then they, then the variables.
  const os::Address stack = os::stack_pointer(*registers);
  const os::Address arguments = stack + sizeof stack;
  const os::Address variables = arguments + (os::ProcessMemory(process).word(stack) + 1) * sizeof stack;
  const std::string path = files.link("exe") + '\0';
  const os::Address path_copy = (stack - path.size()) / sizeof stack * sizeof stack;
  const std::string_view code = os::prepare_execve(*registers, path_copy, arguments, variables);
  if (access(path.c_str(), X_OK) == 0 && write_words(process, path_copy, path) &&
      write_words(process, os::program_counter(*registers), code))
    set_registers(process, *registers);
  return ptrace(PTRACE_DETACH, process, nullptr, nullptr) == 0;
}

}  // namespace gpuwhy::trace
