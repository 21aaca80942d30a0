#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "os/descriptor.h"

namespace gpuwhy::trace {

// A process that does nothing but tell which signals reach it. That shows whom else a signal to us was sent to.
class Bystander {
 public:
  enum class Place { kOurGroup, kOwnGroup };

  // All signals must be blocked. It shows the program's command, so `pkill -f` finds either both or neither.
  Bystander(Place place, const std::vector<std::string>& command);
  Bystander(const Bystander&) = delete;
  Bystander& operator=(const Bystander&) = delete;
  ~Bystander();

  // Those that it has told of since the last call. With `waits`, all that have been sent to it by now.
  std::vector<siginfo_t> signals(bool waits) const;

 private:
  pid_t process_ = -1;
  os::Descriptor channel_;
};

}  // namespace gpuwhy::trace
