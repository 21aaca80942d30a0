#include "host/trace/job/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
// These macros would rename members of Version in the files that are compiled with this one.
#undef major
#undef minor
#include <sys/wait.h>
#include <termios.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/strings.h"
#include "host/os/process_files.h"
#include "host/trace/job/keys.h"
#include "host/trace/job/shared_file.h"

namespace gpuwhy::trace {
namespace {

using namespace std::chrono_literals;
using os::Descriptor;
using os::moved_up;

off_t size_of(int number) {
  struct stat status {};
  return fstat(number, &status) == 0 ? status.st_size : 0;
}

bool appends(int number) { return (fcntl(number, F_GETFL) & O_APPEND) != 0; }

dev_t device_of(int number) {
  struct stat status {};
  return fstat(number, &status) == 0 ? status.st_rdev : 0;
}

Route::Kind kind_of(int number, const struct stat& status) {
  if (S_ISREG(status.st_mode)) return Route::Kind::kFile;
  if (S_ISFIFO(status.st_mode)) return Route::Kind::kPipe;
  return isatty(number) != 0 ? Route::Kind::kTerminal : Route::Kind::kOther;
}

// Gives the job's end.
Descriptor open_terminal(Route& route) {
  std::array<char, 64> name{};
  termios modes{};
  const int on = 1;
  route.source = moved_up(posix_openpt(O_RDWR | O_NOCTTY));
  const int master = route.source.number();
  if (unlockpt(master) != 0 || ptsname_r(master, name.data(), name.size()) != 0 ||
      tcgetattr(route.destination, &modes) != 0)
    return Descriptor();
  // The real terminal translates the line ends. EXTPROC makes this one report changes of its modes.
  modes.c_oflag &= ~OPOST;
  modes.c_lflag |= EXTPROC;
  Descriptor inlet = moved_up(open(name.data(), O_RDWR | O_NOCTTY));
  return tcsetattr(inlet.number(), TCSANOW, &modes) == 0 && ioctl(master, TIOCPKT, &on) == 0 ? std::move(inlet)
                                                                                             : Descriptor();
}

Descriptor open_pipe(Route& route) {
  std::array ends{-1, -1};
  if (pipe(ends.data()) != 0) return Descriptor();
  route.source = moved_up(ends[0]);
  return moved_up(ends[1]);
}

}  // namespace

JobOutput::JobOutput(const Sifter& sift) {
  struct stat out {};
  // Two channels would let the lines overtake each other.
  is_one_stream_ = fstat(STDOUT_FILENO, &out) == 0 && os::is_open_on(STDERR_FILENO, out);
  std::vector<Route> routes;
  add_stream(STDOUT_FILENO, routes);
  if (!is_one_stream_) add_stream(STDERR_FILENO, routes);
  copy_window_size();
  if (!routes.empty()) start_relay(std::move(routes), sift);
}

void JobOutput::add_stream(int number, std::vector<Route>& routes) {
  struct stat status {};
  if (fstat(number, &status) != 0 || (fcntl(number, F_GETFL) & O_ACCMODE) == O_RDONLY) return;
  Route route{.destination = number, .kind = kind_of(number, status)};
  if (route.kind == Route::Kind::kFile && !may_be_shared(number) && !(is_one_stream_ && appends(STDERR_FILENO))) {
    File file{moved_up(open(("/proc/self/fd/" + std::to_string(number)).c_str(), O_RDONLY)), number,
              lseek(number, 0, SEEK_CUR)};
    if (file.reader.is_open()) return files_.push_back(std::move(file));
  }
  const bool is_terminal = route.kind == Route::Kind::kTerminal;
  const bool is_other_device =
      (S_ISCHR(status.st_mode) && !is_terminal && status.st_rdev != makedev(1, 3)) || S_ISBLK(status.st_mode);
  if (is_other_device) return;
  Descriptor inlet = is_terminal ? open_terminal(route) : open_pipe(route);
  if (!inlet.is_open()) return;
  fcntl(route.source.number(), F_SETFL, O_NONBLOCK);
  if (is_terminal)
    terminals_.push_back({moved_up(dup(route.source.number())), number, {device_of(inlet.number()), status.st_rdev}});
  inlets_.at(number - STDOUT_FILENO) = std::move(inlet);
  routes.push_back(std::move(route));
}

void JobOutput::start_relay(std::vector<Route> routes, const Sifter& sift) {
  void* shared = mmap(nullptr, sizeof(RelayState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  std::array ends{-1, -1};
  if (shared != MAP_FAILED && socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0) {
    control_ = moved_up(ends[0]);
    Descriptor far_end = moved_up(ends[1]);
    state_ = new (shared) RelayState;
    relay_ = fork();
    if (relay_ == 0) {
      inlets_ = {};
      control_ = Descriptor();
      run_relay(std::move(routes), std::move(far_end), *state_, sift);
    }
  }
  // Better unwatched than not run.
  if (relay_ < 0) inlets_ = {};
}

void JobOutput::connect(bool keeps_real_terminal) const {
  for (const int number : {STDOUT_FILENO, STDERR_FILENO}) {
    const Descriptor& inlet = inlets_.at(is_one_stream_ ? 0 : number - STDOUT_FILENO);
    if (inlet.is_open() && !(keeps_real_terminal && isatty(number) != 0)) dup2(inlet.number(), number);
  }
}

void JobOutput::let_go() {
  // Its reader must see the end when the job closes it, not when we do.
  if (inlets_[0].is_open() && isatty(STDOUT_FILENO) == 0 && lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0)
    dup2(moved_up(open("/dev/null", O_WRONLY)).number(), STDOUT_FILENO);
  inlets_ = {};
}

std::uint64_t JobOutput::progress() const {
  std::uint64_t sum = state_ == nullptr ? 0 : state_->passed.load();
  for (const File& file : files_) sum += size_of(file.reader.number());
  return sum;
}

std::vector<TerminalPair> JobOutput::terminal_pairs() const {
  std::vector<TerminalPair> all(terminals_.size());
  std::ranges::transform(terminals_, all.begin(), &Terminal::devices);
  return all;
}

bool JobOutput::copy_window_size() const {
  bool has_changed = false;
  for (const Terminal& terminal : terminals_) {
    winsize size{};
    winsize old{};
    if (ioctl(terminal.real, TIOCGWINSZ, &size) != 0 || ioctl(terminal.master.number(), TIOCGWINSZ, &old) != 0)
      continue;
    ioctl(terminal.master.number(), TIOCSWINSZ, &size);
    has_changed |= size.ws_row != old.ws_row || size.ws_col != old.ws_col;
  }
  return has_changed;
}

void JobOutput::pass_wanted_keys(pid_t program) {
  // What was typed ahead for the shell may lie there for hours.
  constexpr int kPausePerCost = 50;
  const auto start = Clock::now();
  if (start < next_due()) return;
  const auto wants_keys = [&](const Terminal& one) {
    return has_unread_keys(one.real) &&
           are_keys_wanted(os::family_of(program), one.real, one.master.number(), one.devices.ours);
  };
  const bool are_wanted = std::ranges::any_of(terminals_, wants_keys);
  if (are_wanted) send(control_.number(), &kKeysRequest, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
  keys_due_ =
      Clock::now() + std::clamp<Clock::duration>((Clock::now() - start) * (are_wanted ? 0 : kPausePerCost), 20ms, 1s);
}

void JobOutput::start_flush() {
  send(control_.number(), &kFlushRequest, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
  ++flushes_;
}

bool JobOutput::has_flushed() {
  constexpr int kMomentMilliseconds = 5;
  pollfd answer{control_.number(), POLLIN, 0};
  while (relay_ > 0 && flushes_ > 0 && poll(&answer, 1, kMomentMilliseconds) == 1) {
    --flushes_;
    if (char byte = 0; read(control_.number(), &byte, 1) != 1) waitpid(std::exchange(relay_, -1), nullptr, 0);
  }
  return relay_ < 0 || flushes_ == 0;
}

void JobOutput::start_skipping() {
  for (File& file : files_) file.skipped.emplace_back(end_of_own(file), end_of_own(file));
}

void JobOutput::end_skipping() {
  for (File& file : files_) {
    if (!file.skipped.empty()) file.skipped.back().second = end_of_own(file);
  }
}

// We share the job's position in the file. What lies beyond it was appended by someone else.
off_t JobOutput::end_of_own(const File& file) const {
  const off_t end = std::max(lseek(file.stream, 0, SEEK_CUR), is_one_stream_ ? lseek(STDERR_FILENO, 0, SEEK_CUR) : 0);
  return std::min(end, size_of(file.reader.number()));
}

void JobOutput::read_on(File& file, const Sifter& sift) const {
  if (!file.recording) file.recording = std::make_unique<Recording>();
  // It was emptied, as `echo > /dev/stdout` does.
  if (size_of(file.reader.number()) < file.position) file.position = 0;
  std::string buffer(256 << 10, '\0');
  const auto read_up_to = [&](off_t end) {
    while (file.position < end) {
      const auto wanted = std::min<size_t>(buffer.size(), end - file.position);
      const ssize_t count = pread(file.reader.number(), buffer.data(), wanted, file.position);
      if (count <= 0) return;
      file.recording->add({buffer.data(), static_cast<size_t>(count)}, sift);
      file.position += count;
    }
  };
  for (const auto& [start, end] : std::exchange(file.skipped, {})) {
    read_up_to(start);
    file.position = std::max(file.position, end);
  }
  read_up_to(end_of_own(file));
}

std::string JobOutput::text(const Sifter& sift) {
  std::vector<std::string> texts;
  for (File& file : files_) {
    read_on(file, sift);
    texts.push_back(file.recording->text());
  }
  // Standard error comes last, as its last words say why the job ended.
  const bool has_error_file = !files_.empty() && files_.back().stream == STDERR_FILENO;
  if (state_ != nullptr) texts.insert(has_error_file ? texts.begin() : texts.end(), state_->recording.text());
  return base::join(texts, "\n");
}

}  // namespace gpuwhy::trace
