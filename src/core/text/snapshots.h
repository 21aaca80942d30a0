#pragma once

#include <string>
#include <string_view>

#include "core/facts/facts.h"
#include "core/text/input.h"

namespace gpuwhy::text {

// Both throw InputError. Signs that only a newer gpuwhy knows are listed as unchecked.
facts::Facts snapshot_from_text(const std::string& name, std::string_view text);
facts::Facts snapshot_from_file(const std::string& path);

// Passes a text on, without the snapshot or the JSON reports in it.
class SnapshotCatcher {
 public:
  SnapshotCatcher(std::string name, ChunkSink otherwise) : name_(std::move(name)), otherwise_(std::move(otherwise)) {}

  void feed(std::string_view chunk);
  std::optional<facts::Facts> finish();
  // True once a good deal has come, and no snapshot in it.
  bool is_text() const;

 private:
  void look(bool is_at_end);
  void pass(std::string_view text);
  // False if it is to be read as text.
  bool take(std::string_view document);

  std::string name_;
  ChunkSink otherwise_;
  std::string held_;
  size_t next_look_ = 0;  // how much must be held before an unfinished document is looked at again
  size_t passed_ = 0;
  bool has_other_text_ = false;
  std::optional<facts::Facts> found_;
  bool has_fault_ = false;
};

// Adds what a log shows to the facts of the machine that the program ran on.
void add_log(const facts::Facts& log, facts::ProgramRun run, facts::Facts& machine);

}  // namespace gpuwhy::text
