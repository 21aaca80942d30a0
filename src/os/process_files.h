// What /proc tells of another process or thread.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "os/descriptor.h"

namespace gpuwhy::os {

class ProcessFiles {
 public:
  explicit ProcessFiles(pid_t id) : folder_("/proc/" + std::to_string(id)) {}

  std::string path(std::string_view name) const { return folder_ + "/" + std::string(name); }
  std::string read(std::string_view name) const;
  std::string link(std::string_view name) const;
  // A line of its status, such as "Tgid". Empty once it is gone.
  std::string status(std::string_view key) const;
  pid_t status_id(std::string_view key) const;
  // Of a mask such as "SigCgt".
  bool status_has_signal(std::string_view key, int signal) const;
  std::vector<pid_t> threads() const;
  // The files that it has mapped, each once.
  std::vector<std::string> mapped_files() const;

 private:
  std::string folder_;
};

// The process, its descendants, and whatever we trace, in the order of their ids. None has ended.
std::vector<pid_t> family_of(pid_t process);

// The memory of a process that we trace. What cannot be read is empty, or zero.
class ProcessMemory {
 public:
  explicit ProcessMemory(pid_t id);

  std::string bytes(std::uint64_t address, size_t count) const;
  std::string c_string(std::uint64_t address, size_t limit) const;
  std::uint64_t word(std::uint64_t address) const { return number<std::uint64_t>(address); }
  std::vector<std::uint64_t> words(std::uint64_t address, size_t count) const;

  template <typename Number>
  Number number(std::uint64_t address) const {
    Number value = 0;
    return pread(file_.number(), &value, sizeof value, static_cast<off_t>(address)) == sizeof value ? value : 0;
  }

 private:
  Descriptor file_;
};

}  // namespace gpuwhy::os
