#include "trace/job/keys.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "os/descriptor.h"

namespace gpuwhy::trace {
namespace {

// A reader that waits holds the terminal's lock, and then even a read of nothing is refused.
bool has_waiting_reader(int master) {
  const os::Descriptor inlet(ioctl(master, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_NONBLOCK));
  char nothing = 0;
  return inlet.is_open() && read(inlet.number(), &nothing, 0) < 0 && errno == EAGAIN;
}

}  // namespace

bool takes_single_keys(int master) {
  termios modes{};
  return tcgetattr(master, &modes) == 0 && (modes.c_lflag & ICANON) == 0;
}

bool pass_keys(int real_terminal, int master) {
  std::array<char, 256> keys{};
  int waiting = 0;
  if (!has_waiting_reader(master) || ioctl(real_terminal, FIONREAD, &waiting) != 0 || waiting <= 0) return false;
  const ssize_t count = read(real_terminal, keys.data(), std::min<size_t>(waiting, keys.size()));
  return count > 0 && os::write_all(master, {keys.data(), static_cast<size_t>(count)});
}

}  // namespace gpuwhy::trace
