#include "read/snapshots.h"

#include "facts/snapshot.h"
#include "knowledge/signs.h"
#include "read/input.h"

namespace gpuwhy::read {
namespace {

// A report has its findings before its facts.
constexpr size_t kTellingBytes = 64 << 10;

InputError no_snapshot(const std::string& name) {
  return InputError(name + " is no snapshot; gpuwhy snapshot makes one");
}

void drop_unknown(std::vector<facts::Sign>& signs, facts::Facts& facts) {
  std::erase_if(signs, [&](const facts::Sign& sign) {
    if (knowledge::find_sign_kind(sign.id) != nullptr) return false;
    facts.unchecked.push_back({"the sign " + sign.id, "only a newer gpuwhy knows it"});
    return true;
  });
}

}  // namespace

facts::Facts snapshot_from_text(const std::string& name, std::string_view text, const ChunkSink& around) {
  if (!facts::is_snapshot(text)) throw no_snapshot(name);
  try {
    const std::string_view document = facts::snapshot_within(text);
    facts::Facts facts = facts::parse_snapshot(document);
    // The same number of lines, so that those of the rest stay right.
    std::string rest(text);
    rest.replace(document.data() - text.data(), document.size(), std::ranges::count(document, '\n'), '\n');
    if (facts::is_snapshot(rest)) throw facts::SnapshotError("a second follows it; save each in a file of its own");
    if (around) around(rest);
    drop_unknown(facts.signs, facts);
    for (facts::Framework& framework : facts.frameworks) drop_unknown(framework.signs, facts);
    if (facts.program) drop_unknown(facts.program->signs, facts);
    return facts;
  } catch (const facts::SnapshotError& error) {
    throw InputError("cannot use the snapshot " + name + ": " + error.what());
  }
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
  if (is_text_) return otherwise_(chunk);
  const bool was_undecided = held_.size() < kTellingBytes;
  held_ += chunk;
  is_text_ = was_undecided && held_.size() >= kTellingBytes &&
             !facts::is_snapshot(std::string_view(held_).substr(0, kTellingBytes));
  if (is_text_) return otherwise_(std::exchange(held_, {}));
  if (held_.size() > facts::kLargestSnapshot)
    throw InputError(name_ + " is larger than 16 MiB, the most that a snapshot may be");
}

std::optional<facts::Facts> SnapshotCatcher::finish() {
  if (facts::is_snapshot(held_)) return snapshot_from_text(name_, held_, otherwise_);
  if (!held_.empty()) otherwise_(held_);
  return std::nullopt;
}

void add_log(const facts::Facts& log, facts::ProgramRun run, facts::Facts& machine) {
  for (facts::Sign sign : log.signs) {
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
        log.crashes.empty() ? facts::Crash{.origin = log.find_sign("crash")->origin} : log.crashes.front();
    if (!crash.frames.empty() && crash.frames.front().line) std::swap(crash.frames, crash.python_frames);
    crash.signal = crash.signal.empty() ? "SIGSEGV" : crash.signal;
    crash.program = "program";
    crash.process = run.name;
    machine.crashes.insert(machine.crashes.begin(), std::move(crash));
  }
  machine.program = std::move(run);
}

}  // namespace gpuwhy::read
