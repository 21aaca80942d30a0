#pragma once

#include <string>
#include <string_view>

#include "facts/facts.h"
#include "read/input.h"

namespace gpuwhy::read {

// Both throw InputError. Signs that only a newer gpuwhy knows are listed as unchecked.
facts::Facts snapshot_from_text(const std::string& name, std::string_view text, const ChunkSink& around = {});
facts::Facts snapshot_from_file(const std::string& path);

// Passes a text on, without a snapshot that begins near its start.
class SnapshotCatcher {
 public:
  SnapshotCatcher(std::string name, ChunkSink otherwise) : name_(std::move(name)), otherwise_(std::move(otherwise)) {}

  void feed(std::string_view chunk);
  std::optional<facts::Facts> finish();
  bool is_text() const { return is_text_; }

 private:
  std::string name_;
  ChunkSink otherwise_;
  std::string held_;
  bool is_text_ = false;
};

// Adds what a log shows to the facts of the machine that the program ran on.
void add_log(const facts::Facts& log, facts::ProgramRun run, facts::Facts& machine);

}  // namespace gpuwhy::read
