// The file of a program that has just been started tells whether the tracer must treat it specially.
#pragma once

#include <sys/types.h>

#include <map>
#include <tuple>
#include <vector>

namespace gpuwhy::trace {

struct ProgramTraits {
  bool uses_ptrace = false;  // a debugger, or a leak checker, which stops its own threads that way
  bool may_do_job_control = false;
};

class ProgramTraitsCache {
 public:
  ProgramTraits of(pid_t process);

 private:
  std::map<std::tuple<dev_t, ino_t, time_t, long>, ProgramTraits> files_;
};

// The processes that we trace and that this debugger's arguments name.
std::vector<pid_t> targets_of(pid_t debugger);

}  // namespace gpuwhy::trace
