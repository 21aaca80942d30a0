// A look inside a process that we trace. It needs no debug information.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

#include "facts/probe_run.h"
#include "os/process_files.h"
#include "os/processor.h"

struct Dwfl;

namespace gpuwhy::trace {

// Of a thread that is stopped.
std::optional<os::Registers> registers_of(pid_t thread);
bool set_registers(pid_t thread, os::Registers registers);

class ProcessImage {
 public:
  // Any of its threads will do.
  explicit ProcessImage(pid_t thread);
  ProcessImage(const ProcessImage&) = delete;
  ProcessImage& operator=(const ProcessImage&) = delete;
  ~ProcessImage();

  // The native stack of a stopped thread: as it is, or as it was when it had these registers.
  std::vector<facts::Frame> stack(pid_t thread, const std::optional<os::Registers>& earlier = std::nullopt);
  // Exported by the program, by libpython or by libc.
  std::optional<os::Address> symbol(std::string_view name);
  const os::ProcessMemory& memory() const { return memory_; }

 private:
  void name(facts::Frame& frame, os::Address inside);

  Dwfl* session_ = nullptr;
  os::ProcessMemory memory_;
  std::string program_;
  std::map<os::Address, std::string> functions_;
};

// Innermost first. Empty if the process is no Python, or the thread runs none.
std::vector<facts::Frame> python_stack(ProcessImage& image, pid_t thread);

}  // namespace gpuwhy::trace
