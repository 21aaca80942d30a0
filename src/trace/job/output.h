// The job's standard output and error: watched, and otherwise as they would be.
#pragma once

#include "trace/job/relay.h"

namespace gpuwhy::trace {

// A file is left to the job and read back. A terminal gets another in its place, and anything else a pipe.
class JobOutput {
 public:
  JobOutput();

  // In the job's process, before its exec.
  void connect() const;
  // In the supervisor, after the fork.
  void let_go();

  // Changes whenever the job prints.
  std::uint64_t progress() const;
  bool is_held_up() const { return recording_ != nullptr && recording_->is_writing; }
  void copy_window_size() const;
  // Waits until all that the job has printed is out.
  void flush();
  // What the files hold by now is left out of the text.
  void forget_files();
  // Its start and its end.
  std::string text() const;

 private:
  struct File {
    os::Descriptor reader;
    off_t start = 0;
  };

  void add_stream(int number, std::vector<Route>& routes);
  void start_relay(std::vector<Route> routes);

  std::array<os::Descriptor, 2> inlets_;
  bool is_one_stream_ = false;
  std::vector<File> files_;
  std::vector<Route> terminals_;
  Recording* recording_ = nullptr;
  os::Descriptor control_;
  pid_t relay_ = -1;
};

}  // namespace gpuwhy::trace
