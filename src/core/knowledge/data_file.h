// Reads the embedded copy of data/.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/pattern.h"

namespace gpuwhy::knowledge {

// A TOML table or a TSV row. A key that is not there reads as empty.
struct Entry {
  std::map<std::string, std::vector<std::string>, std::less<>> values;
  std::map<std::string, std::vector<Entry>, std::less<>> tables;

  std::string text(std::string_view key) const;
  bool flag(std::string_view key) const { return text(key) == "true"; }
  std::vector<std::string> list(std::string_view key) const;
  std::vector<base::Pattern> patterns(std::string_view key) const;
  std::optional<base::Regex> regex(std::string_view key) const;
  const std::vector<Entry>& entries(std::string_view key) const;
  const Entry& table(std::string_view key) const;
};

// The [[kind]] tables of every TOML file whose path under data/ starts with `prefix`.
std::vector<Entry> read_entries(std::string_view prefix, std::string_view kind);

// The rows of data/tables/NAME.tsv, keyed by its first line.
std::vector<Entry> read_rows(std::string_view name);

}  // namespace gpuwhy::knowledge
