// JobControl keeps a shell's job control working while the job prints to a terminal of ours.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

namespace gpuwhy::trace {

// The devices of a terminal that the job prints to, and of the user's own for which it stands in.
struct TerminalPair {
  dev_t ours;
  dev_t real;
};

// Only the controlling terminal says which job is in the foreground, but a shell asks its standard error. So the calls
// of a program that may do job control are followed for a while, and such a request is turned to the real terminal.
// One that goes on to take the foreground is a shell: it is followed for good, with its forks and in all its requests.
class JobControl {
 public:
  explicit JobControl(std::vector<TerminalPair> terminals) : terminals_(std::move(terminals)) {}

  bool is_needed() const { return !terminals_.empty(); }
  void follow(pid_t process) { followed_.try_emplace(process); }
  void on_new_process(pid_t process);
  void forget(pid_t process) { followed_.erase(process); }

  bool is_followed(pid_t process) const { return followed_.contains(process); }
  void on_call_stop(pid_t process);

 private:
  struct Followed {
    int calls = 0;
    bool is_shell = false;
    std::optional<std::uint64_t> own_descriptor;  // during a call that was turned
  };

  // One that the process has of the real terminal, if this one is of ours.
  std::optional<int> real_descriptor(pid_t process, int descriptor) const;

  std::vector<TerminalPair> terminals_;
  std::map<pid_t, Followed> followed_;
};

}  // namespace gpuwhy::trace
