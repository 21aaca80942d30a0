#include "host/trace/job/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>
#include <utility>

#include "host/os/process.h"
#include "host/trace/job/keys.h"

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

// A long write that has to wait lets another writer of the pipe in, in the middle of a line. The job's did not.
bool write_whole_lines(Route& route, std::string_view bytes) {
  const int pipe = route.destination;
  const std::uint64_t earlier = std::exchange(route.delivered, route.delivered + bytes.size());
  // Pieces waste room, and a reader may count on all of it if it only starts once the job has ended.
  if (int unread = 0; bytes.size() > PIPE_BUF && ioctl(pipe, FIONREAD, &unread) == 0 &&
                      std::cmp_equal(unread, earlier) &&
                      std::cmp_less_equal(route.delivered, fcntl(pipe, F_GETPIPE_SZ)))
    return os::write_all(pipe, bytes);
  while (!bytes.empty()) {
    size_t end = bytes.size() <= PIPE_BUF ? bytes.size() : bytes.rfind('\n', PIPE_BUF - 1);
    if (end == std::string_view::npos) end = bytes.find('\n');
    const std::string_view piece = bytes.substr(0, std::min(end, bytes.size() - 1) + 1);
    if (!os::write_all(pipe, piece)) return false;
    bytes.remove_prefix(piece.size());
  }
  return true;
}

class Relay {
 public:
  Relay(std::vector<Route> routes, os::Descriptor control, RelayState& state, const Sifter& sift)
      : routes_(std::move(routes)), control_(std::move(control)), state_(state), sift_(sift) {}

  bool is_needed() const {
    return std::ranges::any_of(routes_, [](const Route& route) { return route.source.is_open(); });
  }

  void serve() {
    std::vector<pollfd> watched = {{control_.number(), POLLIN, 0}};
    for (const Route& route : routes_) {
      watched.push_back({route.source.number(), POLLIN, 0});
      watched.push_back({route.source.is_open() && route.kind == Route::Kind::kPipe ? route.destination : -1, 0, 0});
    }
    poll(watched.data(), watched.size(), -1);
    for (size_t index = 0; index < routes_.size(); ++index) {
      Route& route = routes_[index];
      if (watched[2 * index + 1].revents != 0) pass_on(route);
      // The job's very next write must fail, as it would have.
      if (watched[2 * index + 2].revents != 0 && route.source.is_open()) end(route);
    }
    if (watched.front().revents != 0) obey();
  }

 private:
  void obey() {
    char request = 0;
    if (read(control_.number(), &request, 1) != 1) control_ = os::Descriptor();
    for (Route& route : routes_) {
      if (request == kKeysRequest && route.kind == Route::Kind::kTerminal && route.source.is_open())
        pass_keys(route.destination, route.source.number());
      if (request != kFlushRequest) continue;
      // A process that the job leaves behind may print for ever.
      constexpr int kMostRounds = 256;
      for (int round = 0; round < kMostRounds && pass_on(route);) ++round;
      record_rest(route);
    }
    // Our end answers too, and the supervisor then reaps us.
    if (request == kFlushRequest && is_needed() && write(control_.number(), &request, 1) != 1)
      control_ = os::Descriptor();
  }

  // False if nothing was waiting.
  bool pass_on(Route& route) {
    static std::array<char, 256 << 10> buffer;
    if (!route.source.is_open()) return false;
    const ssize_t count = read(route.source.number(), buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    std::string_view bytes(buffer.data(), std::max<ssize_t>(count, 0));
    if (route.kind == Route::Kind::kTerminal && count > 0) {
      if ((bytes.front() & TIOCPKT_IOCTL) != 0) copy_input_modes(route);
      bytes.remove_prefix(1);
    }
    state_.passed += bytes.size();
    record(route, bytes);
    if (count <= 0 || !deliver(route, bytes)) end(route);
    return count > 0;
  }

  bool deliver(Route& route, std::string_view bytes) {
    state_.is_writing = true;
    const bool is_written =
        route.kind == Route::Kind::kPipe ? write_whole_lines(route, bytes) : os::write_all(route.destination, bytes);
    state_.is_writing = false;
    // A full disk sends no SIGPIPE, and may have room again later.
    if (!is_written && route.kind == Route::Kind::kFile) state_.file_error = errno;
    return is_written || route.kind == Route::Kind::kFile;
  }

  // By whole lines, so that one stream does not cut into a line of the other.
  void record(Route& route, std::string_view bytes) {
    constexpr size_t kLongestLine = 64 << 10;
    if (!control_.is_open()) return;
    const size_t searched = std::min(bytes.size(), kLongestLine / 16);
    const size_t end = bytes.substr(bytes.size() - searched).find_last_of("\r\n");
    const size_t finished = bytes.size() - searched + (end == std::string_view::npos ? 0 : end + 1);
    if (finished > 0 || route.unfinished_line.size() > kLongestLine) {
      state_.recording.add(std::exchange(route.unfinished_line, {}), sift_);
      state_.recording.add(bytes.substr(0, finished), sift_);
    }
    route.unfinished_line += bytes.substr(finished);
  }

  void record_rest(Route& route) {
    if (!route.unfinished_line.empty()) state_.recording.add(std::exchange(route.unfinished_line, {}) + "\n", sift_);
  }

  // Closing the source tells the job that its reader has gone.
  void end(Route& route) {
    record_rest(route);
    route.source = os::Descriptor();
    close(route.destination);
  }

  std::vector<Route> routes_;
  os::Descriptor control_;
  RelayState& state_;
  const Sifter& sift_;
};

}  // namespace

void run_relay(std::vector<Route> routes, os::Descriptor control, RelayState& state, const Sifter& sift) {
  // Out of the terminal's reach and of `pkill gpuwhy`, and deaf to a scheduler's signals: the job's last words must
  // get through.
  setsid();
  os::rename_process("output-relay", "output-relay");
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  std::vector<int> kept = {control.number()};
  for (const Route& route : routes) kept.insert(kept.end(), {route.source.number(), route.destination});
  os::close_all_but(kept);
  Relay relay(std::move(routes), std::move(control), state, sift);
  while (relay.is_needed()) relay.serve();
  _exit(0);
}

}  // namespace gpuwhy::trace
