// This reads the memory cgroups that this process is in, and so shares with the user's program.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpuwhy::cli {

class MemoryLimits {
 public:
  MemoryLimits();

  bool exist() const { return !groups_.empty(); }
  // True if each has this much left, counting the file cache, which the kernel drops before it kills.
  bool leave_room_for(std::int64_t mib) const;

 private:
  struct Group {
    std::string folder;
    bool is_unified = false;
    std::int64_t limit = 0;
  };
  std::vector<Group> groups_;
};

}  // namespace gpuwhy::cli
