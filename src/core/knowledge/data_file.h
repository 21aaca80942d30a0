// These functions read the embedded copy of data/. A fault in it throws std::logic_error with the file and the key.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/base/embedded.h"
#include "core/base/pattern.h"

namespace gpuwhy::knowledge {

// A TOML table. A key that is not there reads as empty, and a value of another type than was asked for is an error.
class Entry {
 public:
  bool has(std::string_view key) const;
  std::string text(std::string_view key) const;
  bool flag(std::string_view key) const;
  // The key must be there.
  int number(std::string_view key) const;
  // One string counts as a list of one.
  std::vector<std::string> list(std::string_view key) const;
  std::vector<base::Pattern> patterns(std::string_view key) const;
  std::optional<base::Regex> regex(std::string_view key) const;
  const std::vector<Entry>& entries(std::string_view key) const;
  const Entry& table(std::string_view key) const;
  // In alphabetical order. It is for a table whose keys are data, such as ids.
  std::vector<std::string> keys() const;

  // The file's path under data/.
  std::string_view file() const { return file_; }
  // Throws, with a message such as "data/notes.toml: `note.text` must be a string".
  [[noreturn]] void refuse(std::string_view key, std::string_view complaint) const;

 private:
  friend class TomlReader;
  struct Value;

  template <typename T>
  const T* find(std::string_view key, std::string_view type) const;

  std::string_view file_;
  std::string prefix_;  // the keys that lead to this table, each with a dot
  std::vector<Value> values_;
};

struct Entry::Value {
  std::string key;
  // A table is held as a list of one. No accessor takes std::monostate, which stands for TOML's other types.
  std::variant<std::monostate, bool, int, std::string, std::vector<std::string>, std::vector<Entry>> content;
  mutable bool was_read = false;
};

// "packages/torch.toml" gives "torch". A cause, a package and an installer are named by their file.
std::string stem_of(std::string_view path);

using Loader = std::function<void(const Entry& document)>;

// Gives the file's top-level table to `load`, and then refuses each key that `load` has not read, at any depth.
// So a loader must read every key that it allows, even where it has no use for the value. Any table may have a
// `source`.
void read_document(const Embedded& file, const Loader& load);
// The same, for every TOML file whose path under data/ starts with `prefix`, in the order of their paths.
void read_documents(std::string_view prefix, const Loader& load);

// A line of a TSV file.
struct Row {
  std::map<std::string, std::string, std::less<>> cells;

  const std::string& text(std::string_view column) const;
};

// The file's first line must name exactly these columns, in any order, and may name a `source`.
std::vector<Row> read_rows(const Embedded& file, const std::vector<std::string_view>& columns);
// The same for data/tables/NAME.tsv. There are no rows if there is no such file.
std::vector<Row> read_rows(std::string_view name, const std::vector<std::string_view>& columns);

}  // namespace gpuwhy::knowledge
