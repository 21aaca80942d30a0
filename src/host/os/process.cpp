#include "host/os/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "host/os/root.h"

namespace gpuwhy::os {
namespace {

constexpr int kChildChannel = 3;

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

bool fill(const Descriptor& file, std::string_view bytes) {
  return file.is_open() && write(file.number(), bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size()) &&
         fchmod(file.number(), 0700) == 0;
}

Descriptor load_into_folder(const char* folder, std::string_view bytes) {
  struct statvfs mount {};
  if (folder == nullptr || statvfs(folder, &mount) != 0 || (mount.f_flag & ST_NOEXEC) != 0) return Descriptor();
  std::string path = std::string(folder) + "/gpuwhy-XXXXXX";
  const Descriptor writable(mkostemp(path.data(), O_CLOEXEC));
  if (!writable.is_open()) return Descriptor();
  // A file that is open for writing cannot be run.
  Descriptor readable(fill(writable, bytes) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  unlink(path.c_str());
  return readable;
}

void set_limits(bool raise_address_limit) {
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  // A limit of 1 also stops a dump that is piped to a collector, which 0 does not.
  limit.rlim_cur = limit.rlim_max == 0 ? 0 : 1;
  setrlimit(RLIMIT_CORE, &limit);
  if (raise_address_limit && getrlimit(RLIMIT_AS, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_AS, &limit);
  }
}

[[noreturn]] void become(const Command& command, int channel, int output) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  set_limits(command.raise_address_limit);

  // Move everything clear of the numbers that are about to be taken.
  const int program = fcntl(command.program, F_DUPFD_CLOEXEC, kChildChannel + 1);
  channel = fcntl(channel, F_DUPFD_CLOEXEC, kChildChannel + 1);
  output = fcntl(output, F_DUPFD_CLOEXEC, kChildChannel + 1);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(channel, kChildChannel);

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.environment) variables.emplace_back(name).append("=").append(value);
  char go = 0;
  if (read(kChildChannel, &go, 1) == 1) {
    if (command.path.empty()) {
      fexecve(program, pointers_to(arguments).data(), pointers_to(variables).data());
    } else {
      execve(command.path.c_str(), pointers_to(arguments).data(), pointers_to(variables).data());
    }
    dprintf(kChildChannel, "unstartable %d\n", errno);
  }
  _exit(127);
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.merge(parse_environment(*entry));
  return environment;
}

Environment parse_environment(std::string_view block) {
  Environment environment;
  while (!block.empty()) {
    const std::string_view entry = take_until(block, '\0');
    const size_t equals = entry.find('=');
    if (equals != std::string_view::npos) environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  return environment;
}

std::string value_of(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

std::string find_program(const std::string& name, const Environment& environment) {
  const auto runs = [](const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return runs(name) ? name : "";
  const std::string list =
      environment.contains("PATH") ? value_of(environment, "PATH") : "/usr/local/bin:/usr/bin:/bin";
  for (std::string_view folders = list; !folders.empty();) {
    const std::string_view folder = take_until(folders, ':');
    std::string path = std::string(folder) + "/" + name;
    if (!folder.empty() && runs(path)) return path;
  }
  return "";
}

void rename_process(const char* name, std::string_view command_line) {
  prctl(PR_SET_NAME, name);
  const size_t room = Root().read("/proc/self/cmdline").text.size();
  std::memset(program_invocation_name, 0, room);
  if (room > 0) command_line.copy(program_invocation_name, room - 1);
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Descriptor load_program(std::string_view bytes) {
  Descriptor memory(memfd_create("gpuwhy-probe", MFD_CLOEXEC));
  if (fill(memory, bytes)) return memory;
  for (const char* folder : {static_cast<const char*>(std::getenv("TMPDIR")), "/tmp", "/dev/shm", "/var/tmp"}) {
    if (Descriptor file = load_into_folder(folder, bytes); file.is_open()) return file;
  }
  return Descriptor();
}

Child start_paused(const Command& command) {
  int sockets[2];
  int pipe_ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) return {.error = errno};
  Child child{.channel = Descriptor(sockets[0])};
  const Descriptor far_channel(sockets[1]);
  if (pipe2(pipe_ends, O_CLOEXEC) != 0) return {.error = errno};
  child.output = Descriptor(pipe_ends[0]);
  const Descriptor far_output(pipe_ends[1]);

  child.pid = fork();
  if (child.pid < 0) return {.error = errno};
  if (child.pid == 0) become(command, far_channel.number(), far_output.number());
  setpgid(child.pid, child.pid);
  fcntl(child.channel.number(), F_SETFL, O_NONBLOCK);
  fcntl(child.output.number(), F_SETFL, O_NONBLOCK);
  return child;
}

}  // namespace gpuwhy::os
