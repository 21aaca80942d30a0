#include "host/trace/job/keys.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "core/base/strings.h"
#include "host/os/process_files.h"

namespace gpuwhy::trace {
namespace {

constexpr int kMostAwaited = 1024;

// A reader that waits holds the terminal's lock, and then even a read of nothing is refused. This also shows one whose
// calls we may not see.
bool has_waiting_reader(int master) {
  const os::Descriptor inlet(ioctl(master, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_NONBLOCK));
  char nothing = 0;
  return inlet.is_open() && read(inlet.number(), &nothing, 0) < 0 && errno == EAGAIN;
}

std::vector<int> awaited_in_select(pid_t thread, const os::SystemCall& call) {
  const int count = std::clamp(call.as_int(0), 0, kMostAwaited);
  const std::string bits = os::ProcessMemory(thread).bytes(call.arguments[1], (count + 7) / 8);
  std::vector<int> found;
  for (int number = 0; number < std::min(count, static_cast<int>(bits.size()) * 8); ++number) {
    if ((bits[number / 8] >> number % 8 & 1) != 0) found.push_back(number);
  }
  return found;
}

std::vector<int> awaited_in_poll(pid_t thread, const os::SystemCall& call) {
  const os::ProcessMemory memory(thread);
  std::vector<int> found;
  for (int at = 0; at < std::min(call.as_int(1), kMostAwaited); ++at) {
    const auto entry = memory.number<pollfd>(call.arguments[0] + at * sizeof(pollfd));
    if ((entry.events & POLLIN) != 0) found.push_back(entry.fd);
  }
  return found;
}

std::vector<int> awaited_in_epoll(pid_t thread, const os::SystemCall& call) {
  const auto words = base::words(os::ProcessFiles(thread).read("fdinfo/" + std::to_string(call.as_int(0))));
  std::vector<int> found;
  // tfd: 2 events: 19 data: ...
  for (size_t at = 0; at + 3 < words.size(); ++at) {
    if (words[at] == "tfd:" && (base::leading_number(words[at + 3], 16).value_or(0) & EPOLLIN) != 0)
      found.push_back(base::leading_int(words[at + 1]).value_or(-1));
  }
  return found;
}

bool waits_to_read(pid_t process, dev_t terminal) {
  const os::ProcessFiles files(process);
  return std::ranges::any_of(files.threads(), [&](pid_t thread) {
    return std::ranges::any_of(awaited_descriptors(thread), [&](int number) {
      const auto file = files.open_file(number);
      return file && S_ISCHR(file->st_mode) && file->st_rdev == terminal;
    });
  });
}

}  // namespace

std::vector<int> awaited_descriptors(pid_t thread) {
  const auto blocked = os::ProcessFiles(thread).blocked_call();
  if (!blocked) return {};
  const os::SystemCall& call = blocked->call;
  if (call.number == SYS_read || call.number == SYS_readv) return {call.as_int(0)};
  if (base::includes(os::kSelectCalls, call.number)) return awaited_in_select(thread, call);
  if (base::includes(os::kPollCalls, call.number)) return awaited_in_poll(thread, call);
  return base::includes(os::kEpollCalls, call.number) ? awaited_in_epoll(thread, call) : std::vector<int>();
}

bool has_unread_keys(int real_terminal) {
  int waiting = 0;
  return ioctl(real_terminal, FIONREAD, &waiting) == 0 && waiting > 0;
}

bool are_keys_wanted(const std::vector<pid_t>& processes, int real_terminal, int master, dev_t ours) {
  const pid_t foreground = tcgetpgrp(real_terminal);
  return std::ranges::any_of(processes, [&](pid_t process) {
    return (foreground < 0 || getpgid(process) == foreground) &&
           (has_waiting_reader(master) || waits_to_read(process, ours));
  });
}

void pass_keys(int real_terminal, int master) {
  std::array<char, 256> keys{};
  const ssize_t count = has_unread_keys(real_terminal) ? read(real_terminal, keys.data(), keys.size()) : 0;
  if (count > 0) os::write_all(master, {keys.data(), static_cast<size_t>(count)});
}

}  // namespace gpuwhy::trace
