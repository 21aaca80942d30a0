// GroupSignalWatcher finds out whether a signal was sent to us alone, to our process group or to every process.
#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "host/os/descriptor.h"

namespace gpuwhy::trace {

// A process that does nothing but tell which signals reach it. That shows whom else a signal to us was sent to.
class GroupSignalWatcher {
 public:
  enum class Place { kOurGroup, kOwnGroup };

  // All signals must be blocked. It shows the program's command, so `pkill -f` finds either both or neither.
  GroupSignalWatcher(Place place, const std::vector<std::string>& command);
  GroupSignalWatcher(const GroupSignalWatcher&) = delete;
  GroupSignalWatcher& operator=(const GroupSignalWatcher&) = delete;
  ~GroupSignalWatcher();

  // Those that it has told of since the last call. With `waits`, all that have been sent to it by now.
  std::vector<siginfo_t> signals(bool waits) const;

 private:
  pid_t process_ = -1;
  os::Descriptor channel_;
};

}  // namespace gpuwhy::trace
