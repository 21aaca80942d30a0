// A command that takes long shows a line on standard error, and takes Ctrl-C as a request to wrap up.
#pragma once

#include <string>

namespace gpuwhy::cli {

// On a terminal it redraws one line with a bar; elsewhere it prints each new part once.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(const std::string& part, double share, const std::string& count = "");

 private:
  std::string part_;
};

// From now on the first SIGINT, SIGTERM or SIGHUP only sets the flag.
void catch_interrupts();
bool is_interrupted();

}  // namespace gpuwhy::cli
