#include "trace/job/output.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <termios.h>

#include <algorithm>
#include <cstdlib>

namespace gpuwhy::trace {
namespace {

using os::Descriptor;

// Clear of the standard three, any of which may be closed.
Descriptor moved_up(int number) {
  const Descriptor original(number);
  return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

off_t size_of(int number) {
  struct stat status {};
  return fstat(number, &status) == 0 ? status.st_size : 0;
}

std::string read_part(int number, off_t start, off_t end) {
  std::string text(std::max<off_t>(end - start, 0), '\0');
  text.resize(std::max<ssize_t>(pread(number, text.data(), text.size(), start), 0));
  return text;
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
  route.is_terminal = true;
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

JobOutput::JobOutput() {
  struct stat out {};
  struct stat error {};
  // Two channels would let the lines overtake each other.
  is_one_stream_ = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &error) == 0 && out.st_dev == error.st_dev &&
                   out.st_ino == error.st_ino;
  std::vector<Route> routes;
  add_stream(STDOUT_FILENO, routes);
  if (!is_one_stream_) add_stream(STDERR_FILENO, routes);
  copy_window_size();
  if (!routes.empty()) start_relay(std::move(routes));
}

void JobOutput::add_stream(int number, std::vector<Route>& routes) {
  struct stat status {};
  if (fstat(number, &status) != 0) return;
  if (S_ISREG(status.st_mode)) {
    File file{moved_up(open(("/proc/self/fd/" + std::to_string(number)).c_str(), O_RDONLY))};
    file.start = (fcntl(number, F_GETFL) & O_APPEND) != 0 ? status.st_size : lseek(number, 0, SEEK_CUR);
    if (file.reader.is_open()) return files_.push_back(std::move(file));
  }
  const bool is_terminal = isatty(number) != 0;
  const bool is_other_device =
      (S_ISCHR(status.st_mode) && !is_terminal && status.st_rdev != makedev(1, 3)) || S_ISBLK(status.st_mode);
  if (is_other_device) return;
  Route route{.destination = number};
  Descriptor inlet = is_terminal ? open_terminal(route) : open_pipe(route);
  if (!inlet.is_open()) return;
  fcntl(route.source.number(), F_SETFL, O_NONBLOCK);
  if (is_terminal) terminals_.push_back({moved_up(dup(route.source.number())), number});
  inlets_.at(number - STDOUT_FILENO) = std::move(inlet);
  routes.push_back(std::move(route));
}

void JobOutput::start_relay(std::vector<Route> routes) {
  void* shared = mmap(nullptr, sizeof(Recording), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  std::array ends{-1, -1};
  if (shared != MAP_FAILED && socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0) {
    control_ = moved_up(ends[0]);
    Descriptor far_end = moved_up(ends[1]);
    recording_ = static_cast<Recording*>(shared);
    relay_ = fork();
    if (relay_ == 0) {
      inlets_ = {};
      control_ = Descriptor();
      run_relay(std::move(routes), std::move(far_end), *recording_);
    }
  }
  // Better unwatched than not run.
  if (relay_ < 0) inlets_ = {};
}

void JobOutput::connect() const {
  if (inlets_[0].is_open()) dup2(inlets_[0].number(), STDOUT_FILENO);
  const Descriptor& error = inlets_.at(is_one_stream_ ? 0 : 1);
  if (error.is_open()) dup2(error.number(), STDERR_FILENO);
}

void JobOutput::let_go() {
  // Its reader must see the end when the job closes it, not when we do.
  if (inlets_[0].is_open() && isatty(STDOUT_FILENO) == 0)
    dup2(moved_up(open("/dev/null", O_WRONLY)).number(), STDOUT_FILENO);
  inlets_ = {};
}

std::uint64_t JobOutput::progress() const {
  std::uint64_t sum = recording_ == nullptr ? 0 : recording_->total.load();
  for (const File& file : files_) sum += size_of(file.reader.number());
  return sum;
}

void JobOutput::copy_window_size() const {
  for (const Route& terminal : terminals_) {
    if (winsize size{}; ioctl(terminal.destination, TIOCGWINSZ, &size) == 0)
      ioctl(terminal.source.number(), TIOCSWINSZ, &size);
  }
}

void JobOutput::flush() {
  char byte = 0;
  if (relay_ < 0 || (send(control_.number(), &byte, 1, MSG_NOSIGNAL) == 1 && read(control_.number(), &byte, 1) == 1))
    return;
  waitpid(std::exchange(relay_, -1), nullptr, 0);
}

void JobOutput::forget_files() {
  for (File& file : files_) file.start = size_of(file.reader.number());
}

std::string JobOutput::text() const {
  std::string all = recording_ == nullptr ? "" : recording_->text();
  for (const File& file : files_) {
    const off_t end = size_of(file.reader.number());
    const off_t tail = std::max<off_t>(file.start, end - static_cast<off_t>(Recording::kTailBytes));
    all += "\n" + read_part(file.reader.number(), file.start,
                            std::min<off_t>(tail, file.start + static_cast<off_t>(Recording::kHeadBytes)));
    all += "\n" + read_part(file.reader.number(), tail, end);
  }
  return all;
}

}  // namespace gpuwhy::trace
