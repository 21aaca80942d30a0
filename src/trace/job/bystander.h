#pragma once

#include <csignal>
#include <optional>

#include "os/descriptor.h"

namespace gpuwhy::trace {

// A process that only stands in our group. What reaches it was sent to the whole group, so the program has it too.
// Only a tracer could see that otherwise.
class Bystander {
 public:
  // All signals must be blocked.
  Bystander();
  Bystander(const Bystander&) = delete;
  Bystander& operator=(const Bystander&) = delete;
  ~Bystander();

  std::optional<siginfo_t> next_signal() const;

 private:
  pid_t process_ = -1;
  os::Descriptor signals_;
};

}  // namespace gpuwhy::trace
