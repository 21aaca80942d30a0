#include "core/explain/document.h"

#include "core/base/input_error.h"
#include "core/facts/snapshot.h"
#include "core/plans/plans.h"

namespace gpuwhy::explain {

Document::Document(std::string_view name, text::Reader& reader, facts::Facts& facts)
    : name_(name), reader_(reader), facts_(facts), catcher_(name_, [this](std::string_view piece) { read(piece); }) {
  reader_.begin_file(name_);
}

void Document::feed(std::string_view piece) {
  // The catcher copies what it is given, so a caller's large piece would cost its size again.
  constexpr size_t kLargestPiece = 128 << 10;
  is_empty_ = is_empty_ && piece.empty();
  for (size_t at = 0; at < piece.size(); at += kLargestPiece) catcher_.feed(piece.substr(at, kLargestPiece));
}

void Document::read(std::string_view piece) {
  // A file that someone quotes stands in a post, not deep in a log.
  constexpr size_t kPostBytes = 256 << 10;
  start_ += piece.substr(0, kPostBytes - start_.size());
  reader_.feed(piece);
}

std::optional<facts::Facts> Document::relayed_snapshot(std::string_view report) {
  if (!facts::is_snapshot(report)) return std::nullopt;
  try {
    return snapshot_from_text("in " + name_, report);
  } catch (const base::InputError& error) {
    facts_.unchecked.push_back({"a report of gpuwhy", error.what()});
    return std::nullopt;
  }
}

std::optional<facts::Facts> Document::finish() {
  auto snapshot = catcher_.finish();
  auto relayed = relayed_snapshot(reader_.end_file());
  plans::add_plan_in_text(name_, start_, facts_);
  if (is_empty_) facts_.unchecked.push_back({name_, "it is empty"});
  return snapshot ? std::move(snapshot) : std::move(relayed);
}

}  // namespace gpuwhy::explain
