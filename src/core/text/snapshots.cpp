#include "core/text/snapshots.h"

#include "core/base/strings.h"
#include "core/facts/snapshot.h"
#include "core/knowledge/signs.h"
#include "core/text/input.h"

namespace gpuwhy::text {
namespace {

// A report has its findings before its facts.
constexpr size_t kTellingBytes = 64 << 10;

// Enough for the keys by which one is known.
constexpr size_t kOpeningBytes = 64;
constexpr const char* kOtherReports = "the other reports";

base::InputError no_snapshot(const std::string& name) {
  return base::InputError(name + " is no snapshot; gpuwhy snapshot makes one");
}

void drop_unknown(std::vector<facts::Sign>& signs, facts::Facts& facts) {
  std::erase_if(signs, [&](const facts::Sign& sign) {
    if (knowledge::find_sign_kind(sign.id) != nullptr) return false;
    facts.unchecked.push_back({"the sign " + sign.id, "only a newer gpuwhy knows it"});
    return true;
  });
}

facts::Facts known_part_of(facts::Facts facts) {
  drop_unknown(facts.logs.signs, facts);
  for (facts::Framework& framework : facts.software.frameworks) drop_unknown(framework.signs, facts);
  if (facts.job.program) drop_unknown(facts.job.program->signs, facts);
  return facts;
}

}  // namespace

facts::Facts snapshot_from_text(const std::string& name, std::string_view text) {
  SnapshotCatcher catcher(name, [](std::string_view) {});
  catcher.feed(text);
  auto snapshot = catcher.finish();
  if (!snapshot) throw no_snapshot(name);
  return std::move(*snapshot);
}

facts::Facts snapshot_from_file(const std::string& path) {
  const std::string name = path == "-" ? "stdin" : path;
  SnapshotCatcher catcher(name, [](std::string_view) {});
  stream_input(path, UINT64_MAX, [&](std::string_view chunk) {
    catcher.feed(chunk);
    if (catcher.is_text()) throw no_snapshot(name);
  });
  auto snapshot = catcher.finish();
  if (!snapshot) throw no_snapshot(name);
  return std::move(*snapshot);
}

void SnapshotCatcher::feed(std::string_view chunk) {
  held_ += chunk;
  if (held_.size() >= std::max(next_look_, kTellingBytes)) look(false);
}

std::optional<facts::Facts> SnapshotCatcher::finish() {
  look(true);
  return std::move(found_);
}

bool SnapshotCatcher::is_text() const { return !found_ && next_look_ == 0 && passed_ >= kTellingBytes - kOpeningBytes; }

void SnapshotCatcher::pass(std::string_view text) {
  passed_ += text.size();
  has_other_text_ |= !base::trim(text).empty();
  if (!text.empty()) otherwise_(text);
}

void SnapshotCatcher::look(bool is_at_end) {
  std::string_view rest = held_;
  next_look_ = 0;
  try {
    for (size_t start = 0; (start = facts::snapshot_start(rest, passed_ == 0)) != std::string_view::npos;) {
      const std::string_view document = facts::snapshot_within(rest.substr(start));
      pass(rest.substr(0, start));
      rest.remove_prefix(start);
      if (document.size() > facts::kLargestSnapshot)
        throw base::InputError(name_ + " is larger than 16 MiB, the most that a snapshot may be");
      // Its end may not have come yet.
      if (document.size() == rest.size() && !is_at_end)
        next_look_ = std::min(rest.size() * 2, facts::kLargestSnapshot + 1);
      if (next_look_ != 0) break;
      // The same number of lines, so that those of the rest stay right.
      pass(take(document) ? std::string(std::ranges::count(document, '\n'), '\n') : document);
      rest.remove_prefix(document.size());
    }
  } catch (const facts::SnapshotError& error) {
    throw base::InputError("cannot use the snapshot " + name_ + ": " + error.what());
  }
  const size_t kept = next_look_ != 0 ? rest.size() : is_at_end ? 0 : std::min(rest.size(), kOpeningBytes);
  pass(rest.substr(0, rest.size() - kept));
  held_.erase(0, held_.size() - kept);
}

bool SnapshotCatcher::take(std::string_view document) {
  const std::string_view opening = document.substr(0, kOpeningBytes);
  const bool is_report = base::contains(opening, "\"schema\"");
  if (found_ && !is_report) throw facts::SnapshotError("a second follows it; save each in a file of its own");
  // Each rank of a job may have printed a report. The first that names a fault is taken.
  if (found_ && (has_fault_ || !base::contains(opening, "\"fault\""))) {
    if (std::ranges::find(found_->unchecked, kOtherReports, &facts::Unchecked::what) == found_->unchecked.end())
      found_->unchecked.push_back({kOtherReports, "only one is read from a file"});
    return true;
  }
  try {
    found_ = known_part_of(facts::parse_snapshot(document));
  } catch (const facts::SnapshotError&) {
    // In a log it may be lint's, or have another rank's lines in it. The log is still worth reading.
    if (!is_report || !has_other_text_) throw;
    return false;
  }
  has_fault_ = base::contains(opening, "\"fault\"");
  return true;
}

void add_log(const facts::Facts& log, facts::ProgramRun run, facts::Facts& machine) {
  for (facts::Sign sign : log.logs.signs) {
    if (sign.origin.strength == facts::Strength::kProse) continue;
    sign.origin.strength = facts::Strength::kProbed;
    run.signs.push_back(std::move(sign));
  }
  const auto is_trouble = [](const facts::Sign& sign) {
    const knowledge::SignKind& kind = knowledge::sign_kind(sign.id);
    return kind.shows_trouble() && !kind.faint;
  };
  if (run.status == 0 && std::ranges::none_of(run.signs, is_trouble)) return;
  if (log.find_sign("crash") != nullptr) {
    facts::Crash crash =
        log.logs.crashes.empty() ? facts::Crash{.origin = log.find_sign("crash")->origin} : log.logs.crashes.front();
    if (!crash.frames.empty() && crash.frames.front().line) std::swap(crash.frames, crash.python_frames);
    crash.signal = crash.signal.empty() ? "SIGSEGV" : crash.signal;
    crash.program = "program";
    crash.process = run.name;
    machine.logs.crashes.insert(machine.logs.crashes.begin(), std::move(crash));
  }
  machine.job.program = std::move(run);
}

}  // namespace gpuwhy::text
