// JobOutput watches the job's standard output and error, and leaves them otherwise as they would be.
#pragma once

#include <memory>

#include "host/trace/job/job_control.h"
#include "host/trace/job/relay.h"
#include "host/trace/supervisor.h"

namespace gpuwhy::trace {

// A file that is the job's alone is left to it and read back. A terminal gets another in its place, and anything else
// a pipe: in a file that others print to, nothing would tell whose a line is.
class JobOutput {
 public:
  explicit JobOutput(const Sifter& sift);

  // In the job's process, before its exec.
  void connect(bool keeps_real_terminal) const;
  // In the supervisor, after the fork.
  void let_go();

  // Changes whenever the job prints.
  std::uint64_t progress() const;
  bool is_held_up() const { return state_ != nullptr && state_->is_writing; }
  // The errno with which some of the output could not be written to its file, or 0.
  int file_error() const { return state_ == nullptr ? 0 : state_->file_error.load(); }

  std::vector<TerminalPair> terminal_pairs() const;
  // True if it had changed.
  bool copy_window_size() const;
  Clock::time_point next_due() const { return terminals_.empty() ? Clock::time_point::max() : keys_due_; }
  void pass_wanted_keys(pid_t program);

  // Asks for all that the job has printed to be passed on. has_flushed waits a moment for that.
  void start_flush();
  bool has_flushed();

  // What the files gain between these two is left out of the text.
  void start_skipping();
  void end_skipping();
  // Its end, and what was worth keeping of the rest. Files are read only now, through this sifter.
  std::string text(const Sifter& sift);

 private:
  struct File {
    os::Descriptor reader;
    int stream = -1;
    off_t position = 0;
    std::vector<std::pair<off_t, off_t>> skipped;
    std::unique_ptr<Recording> recording;
  };
  struct Terminal {
    os::Descriptor master;
    int real = -1;
    TerminalPair devices{};
  };

  void add_stream(int number, std::vector<Route>& routes);
  void start_relay(std::vector<Route> routes, const Sifter& sift);
  off_t end_of_own(const File& file) const;
  void read_on(File& file, const Sifter& sift) const;

  std::array<os::Descriptor, 2> inlets_;
  bool is_one_stream_ = false;
  std::vector<File> files_;
  std::vector<Terminal> terminals_;
  Clock::time_point keys_due_;
  RelayState* state_ = nullptr;
  os::Descriptor control_;
  int flushes_ = 0;
  pid_t relay_ = -1;
};

}  // namespace gpuwhy::trace
