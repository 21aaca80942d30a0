#include "trace/job/relay.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <termios.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "trace/job/keys.h"

namespace gpuwhy::trace {
namespace {

// curses sets its modes on standard output, and means them for the keyboard too.
void copy_input_modes(const Route& route) {
  termios wanted{};
  termios real{};
  if (tcgetattr(route.source.number(), &wanted) != 0 || tcgetattr(route.destination, &real) != 0) return;
  real.c_iflag = wanted.c_iflag;
  real.c_lflag = wanted.c_lflag & ~EXTPROC;
  std::memcpy(real.c_cc, wanted.c_cc, sizeof real.c_cc);
  tcsetattr(route.destination, TCSANOW, &real);
}

// False if nothing was waiting. Closing the source tells the job that its reader has gone.
bool pass_on(Route& route, Recording& recording) {
  static std::array<char, 256 << 10> buffer;
  const ssize_t count = route.source.is_open() ? read(route.source.number(), buffer.data(), buffer.size()) : 0;
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  std::string_view bytes(buffer.data(), std::max<ssize_t>(count, 0));
  if (route.is_terminal && count > 0) {
    if ((bytes.front() & TIOCPKT_IOCTL) != 0) copy_input_modes(route);
    bytes.remove_prefix(1);
  }
  recording.add(bytes);
  recording.is_writing = true;
  if (route.source.is_open() && (count <= 0 || !os::write_all(route.destination, bytes))) {
    route.source = os::Descriptor();
    close(route.destination);
  }
  recording.is_writing = false;
  return count > 0;
}

// The real terminal whose keys may be wanted.
const Route* keyboard_among(const std::vector<Route>& routes) {
  const auto found = std::ranges::find_if(routes, [](const Route& route) {
    return route.is_terminal && route.source.is_open() && takes_single_keys(route.source.number());
  });
  return found == routes.end() ? nullptr : &*found;
}

}  // namespace

void Recording::add(std::string_view bytes) {
  std::uint64_t at = total;
  if (at < kHeadBytes) bytes.copy(head.data() + at, kHeadBytes - at);
  while (!bytes.empty()) {
    const size_t count = bytes.copy(tail.data() + at % kTailBytes, kTailBytes - at % kTailBytes);
    at += count;
    bytes.remove_prefix(count);
  }
  total = at;
}

std::string Recording::text() const {
  const std::uint64_t size = total;
  if (size <= kTailBytes) return {tail.data(), size};
  std::string all(head.data(), std::min<std::uint64_t>(kHeadBytes, size - kTailBytes));
  if (size > kHeadBytes + kTailBytes) all += "\n\n";
  return all.append(tail.data() + size % kTailBytes, kTailBytes - size % kTailBytes)
      .append(tail.data(), size % kTailBytes);
}

void run_relay(std::vector<Route> routes, os::Descriptor control, Recording& recording) {
  // Out of the terminal's reach, and deaf to a scheduler's signals: the job's last words must get through.
  setsid();
  prctl(PR_SET_NAME, "gpuwhy-relay");
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  std::vector<int> kept = {control.number()};
  for (const Route& route : routes) kept.insert(kept.end(), {route.source.number(), route.destination});
  os::close_all_but(kept);
  const auto is_needed = [&] {
    return std::ranges::any_of(routes, [](const Route& route) { return route.source.is_open(); });
  };
  constexpr int kKeyPauseMilliseconds = 20;
  bool keys_lie_unasked = false;
  while (is_needed()) {
    const Route* keyboard = keyboard_among(routes);
    std::array<pollfd, 4> watched{{{control.number(), POLLIN, 0},
                                   {-1},
                                   {-1},
                                   {keyboard == nullptr || keys_lie_unasked ? -1 : keyboard->destination, POLLIN, 0}}};
    for (size_t index = 0; index < routes.size(); ++index)
      watched.at(index + 1) = {routes[index].source.number(), POLLIN, 0};
    poll(watched.data(), watched.size(), keys_lie_unasked ? kKeyPauseMilliseconds : -1);
    keys_lie_unasked = keyboard != nullptr && watched.back().revents != 0 &&
                       !pass_keys(keyboard->destination, keyboard->source.number());
    const bool must_flush = watched.front().revents != 0;
    for (size_t index = 0; index < routes.size(); ++index) {
      // A process that the job leaves behind may print for ever.
      constexpr int kMostRounds = 256;
      int rounds = must_flush ? kMostRounds : watched.at(index + 1).revents != 0 ? 1 : 0;
      while (rounds-- > 0 && pass_on(routes[index], recording)) continue;
    }
    char byte = 0;
    if (must_flush && is_needed() && (read(control.number(), &byte, 1) != 1 || write(control.number(), &byte, 1) != 1))
      control = os::Descriptor();
  }
  _exit(0);
}

}  // namespace gpuwhy::trace
