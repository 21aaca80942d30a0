#include "core/text/reader.h"

#include "core/base/strings.h"
#include "core/facts/snapshot.h"
#include "core/plans/plans.h"
#include "core/text/formats.h"
#include "core/text/lines/clean.h"
#include "core/text/lines/json_text.h"
#include "core/text/lines/line_splitter.h"
#include "core/text/snapshots.h"

namespace gpuwhy::text {
namespace {

constexpr int kMaxJsonDepth = 3;
// Regexes see no more than this at a time, which bounds the work that one line can cause.
constexpr size_t kWindowBytes = 8192;
constexpr size_t kWindowOverlap = 512;
// A file that someone quotes stands in a post, not deep in a log.
constexpr size_t kPostBytes = 256 << 10;

}  // namespace

Reader::Reader(facts::Facts& facts) : facts_(facts) {
  for (const auto add : {add_places, add_signs, add_error_numbers, add_smi_table, add_smi_query, add_smi_csv,
                         add_stacks, add_packages, add_commands, add_environment, add_listings, add_lspci, add_xids,
                         add_bandwidth_test, add_memory_reports, add_values, add_story}) {
    add(dispatcher_, facts);
  }
}

void Reader::take(std::string_view raw, std::string_view name, std::uint64_t number, int depth) {
  // JSON goes first as it came: cleaning would turn a curly quote inside a string into its end.
  const bool may_hold_json = depth < kMaxJsonDepth && !relayed_.is_open();
  auto inner = may_hold_json ? text_in_json(base::trim(raw)) : std::nullopt;
  std::string_view text;
  if (!inner) {
    clean(raw, cleaned_);
    text = line_numbers_.strip(without_prefixes(cleaned_));
    if (relayed_.takes(text)) return;
    if (may_hold_json && text.size() != base::trim(raw).size()) inner = text_in_json(text);
  }
  if (inner) {
    LineSplitter splitter([&](std::string_view line, std::uint64_t) { take(line, name, number, depth + 1); });
    splitter.feed(*inner);
    splitter.finish();
    return;
  }
  std::string_view before;
  while (!text.empty()) {
    const std::string_view window = text.substr(0, kWindowBytes);
    const bool is_encoded_data = window.size() > kWindowOverlap * 2 && !base::contains(window, " ");
    if (!is_encoded_data)
      dispatcher_.feed({.text = window, .file = name, .number = number, .before = before, .is_fetched = is_fetched_});
    before = window.substr(0, kWindowBytes - kWindowOverlap);
    text.remove_prefix(text.size() > kWindowBytes ? kWindowBytes - kWindowOverlap : text.size());
  }
}

std::optional<facts::Facts> Reader::take_relayed_report(const std::string& name) {
  const RelayedReport relayed = std::exchange(relayed_, {});
  if (!facts::is_snapshot(relayed.text())) return std::nullopt;
  try {
    return snapshot_from_text("in " + name, relayed.text());
  } catch (const base::InputError& error) {
    facts_.unchecked.push_back({"a report of gpuwhy", error.what()});
    return std::nullopt;
  }
}

std::optional<facts::Facts> Reader::read_file(const std::string& path, std::uint64_t limit) {
  const std::string name = path == "-" ? "stdin" : path;
  LineSplitter splitter([&](std::string_view line, std::uint64_t number) { take(line, name, number); });
  std::string start;
  SnapshotCatcher catcher(name, [&](std::string_view chunk) {
    start += chunk.substr(0, kPostBytes - start.size());
    splitter.feed(chunk);
  });
  const InputEnd end = stream_input(path, limit, [&](std::string_view chunk) { catcher.feed(chunk); });
  auto snapshot = catcher.finish();
  splitter.finish();
  if (auto relayed = take_relayed_report(name); !snapshot) snapshot = std::move(relayed);
  plans::add_plan_in_text(name, start, facts_);
  dispatcher_.end_file();
  if (end.bytes == 0) facts_.unchecked.push_back({name, "it is empty"});
  if (end.cut_short) facts_.unchecked.push_back({"the end of " + name, "its gzip data is cut short or damaged"});
  return snapshot;
}

void Reader::read_text(std::string_view name, std::string_view text) {
  LineSplitter splitter([&](std::string_view line, std::uint64_t number) { take(line, name, number); });
  splitter.feed(text);
  splitter.finish();
  relayed_ = {};
  dispatcher_.end_file();
}

void Reader::read_fetched(std::string_view name, std::string_view text) {
  is_fetched_ = true;
  read_text(name, text);
  is_fetched_ = false;
}

}  // namespace gpuwhy::text
