// These functions read this process's surroundings, and start a child.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/descriptor.h"

namespace gpuwhy::os {

using Environment = std::map<std::string, std::string, std::less<>>;

Environment current_environment();
// From the form of /proc/PID/environ.
Environment parse_environment(std::string_view block);
// Empty if it is not set.
std::string value_of(const Environment& environment, std::string_view name);

// Where a shell would find the command. Empty if it would not.
std::string find_program(const std::string& name, const Environment& environment);

// Changes what ps shows of this process, and pkill matches. The line is cut to the length of the present one.
void rename_process(const char* name, std::string_view command_line);

// For execve.
std::vector<char*> pointers_to(std::vector<std::string>& strings);

// A program held in memory, or in an unnamed temporary file where the kernel runs nothing from memory.
Descriptor load_program(std::string_view bytes);

struct Command {
  int program = -1;  // a descriptor from load_program
  std::vector<std::string> arguments;
  Environment environment;
  bool raise_address_limit = false;
  std::string path;  // of a program on disk, in place of the descriptor
};

struct Child {
  pid_t pid = -1;
  Descriptor channel;  // a socket that the child has as descriptor 3
  Descriptor output;   // its standard output and error
  int error = 0;
};

// The child has its own process group, dumps no core and dies with us. It waits for one byte on the channel before it
// runs the program, so that a tracer can attach. If that fails it sends "unstartable" and the errno.
Child start_paused(const Command& command);

}  // namespace gpuwhy::os
