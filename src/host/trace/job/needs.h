// What a program that has just been started needs from its watcher, as far as its file tells.
#pragma once

#include <sys/types.h>

#include <map>
#include <tuple>
#include <vector>

namespace gpuwhy::trace {

struct Needs {
  bool ptrace = false;  // a debugger, or a leak checker, which stops its own threads that way
  bool job_control = false;
};

class NeedsCache {
 public:
  Needs of(pid_t process);

 private:
  std::map<std::tuple<dev_t, ino_t, time_t, long>, Needs> files_;
};

// The processes that we trace and that this debugger's arguments name.
std::vector<pid_t> targets_of(pid_t debugger);

}  // namespace gpuwhy::trace
