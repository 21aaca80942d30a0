// A snapshot holds facts as a file. Every later release opens version 1, and passes over keys that it does not know.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "core/facts/facts.h"

namespace gpuwhy::facts {

constexpr int kSnapshotVersion = 1;
constexpr std::string_view kSnapshotMark = "gpuwhy-snapshot";
constexpr size_t kLargestSnapshot = 16 << 20;

// Its message says what is wrong, as in "it is cut short".
struct SnapshotError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Of the opening brace of a snapshot or a JSON report, or npos. `is_first` is false for a later part of a file.
size_t snapshot_start(std::string_view text, bool is_first = true);
// True if a text that starts so holds a snapshot or a JSON report, whole or not.
bool is_snapshot(std::string_view start);
// The part of such a text that is the snapshot. Throws SnapshotError past a limit.
std::string_view snapshot_within(std::string_view text);
// Of that part.
Facts parse_snapshot(std::string_view text);

}  // namespace gpuwhy::facts
