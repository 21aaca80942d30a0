// HiddenProgress notices work that a job does without printing. It stops and changes nothing to see that.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <vector>

namespace gpuwhy::trace {

class HiddenProgress {
 public:
  // True if one of them has printed since the last look: into a buffer of its own, or to a file of its own choice.
  bool look(const std::vector<pid_t>& processes);
  // Whether one has written to a file or passed data on, in the looks since the last restart.
  bool has_written() const { return has_written_; }
  void restart() { *this = {}; }

 private:
  struct Marks {
    size_t printed = 0;
    size_t files = 0;
    std::uint64_t writes = 0;
    std::uint64_t bytes_written = 0;
  };

  std::map<pid_t, Marks> marks_;
  bool has_written_ = false;
};

// A digest of what a process can write to in its memory, as far as that is quick to read.
size_t memory_digest(pid_t process);

}  // namespace gpuwhy::trace
