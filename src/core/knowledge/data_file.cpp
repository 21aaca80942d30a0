#include "core/knowledge/data_file.h"

#define TOML_ENABLE_FORMATTERS 0
// toml++ 3.3 asserts that a table has a name, just before it reports that it has none.
#define TOML_ASSERT(claim) static_cast<void>(0)
#include <toml++/toml.h>

#include "core/base/embedded.h"
#include "core/base/strings.h"

namespace gpuwhy::knowledge {
namespace {

Entry convert(const toml::table& table);

void add(Entry& entry, const std::string& key, const toml::node& node) {
  if (const auto* array = node.as_array()) {
    for (const toml::node& element : *array) add(entry, key, element);
  } else if (const auto* table = node.as_table()) {
    entry.tables[key].push_back(convert(*table));
  } else if (const auto* flag = node.as_boolean()) {
    entry.values[key].emplace_back(flag->get() ? "true" : "false");
  } else if (const auto* number = node.as_integer()) {
    entry.values[key].push_back(std::to_string(number->get()));
  } else {
    entry.values[key].push_back(node.value_or(std::string()));
  }
}

Entry convert(const toml::table& table) {
  Entry entry;
  for (const auto& [key, node] : table) add(entry, std::string(key.str()), node);
  return entry;
}

}  // namespace

std::string Entry::text(std::string_view key) const {
  const auto found = values.find(key);
  return found == values.end() ? std::string() : found->second.front();
}

std::vector<std::string> Entry::list(std::string_view key) const {
  const auto found = values.find(key);
  return found == values.end() ? std::vector<std::string>() : found->second;
}

std::vector<base::Pattern> Entry::patterns(std::string_view key) const {
  std::vector<base::Pattern> result;
  for (const std::string& source : list(key)) result.emplace_back(source);
  return result;
}

std::optional<base::Regex> Entry::regex(std::string_view key) const {
  return text(key).empty() ? std::nullopt : std::optional(base::Regex(text(key)));
}

const std::vector<Entry>& Entry::entries(std::string_view key) const {
  static const std::vector<Entry> none;
  const auto found = tables.find(key);
  return found == tables.end() ? none : found->second;
}

const Entry& Entry::table(std::string_view key) const {
  static const Entry empty;
  return entries(key).empty() ? empty : entries(key).front();
}

std::vector<Entry> read_entries(std::string_view prefix, std::string_view kind) {
  std::vector<Entry> all;
  for (const Embedded& file : embedded_data()) {
    if (!file.name.starts_with(prefix) || !file.name.ends_with(".toml")) continue;
    Entry document = convert(toml::parse(file.bytes, file.name));
    for (Entry& entry : document.tables[std::string(kind)]) all.push_back(std::move(entry));
  }
  return all;
}

std::vector<Entry> read_rows(std::string_view name) {
  const std::string path = "tables/" + std::string(name) + ".tsv";
  std::vector<Entry> rows;
  for (const Embedded& file : embedded_data()) {
    if (file.name != path) continue;
    const auto lines = base::words(file.bytes, "\n");
    const auto columns = base::split(lines.front(), '\t');
    for (size_t line = 1; line < lines.size(); ++line) {
      const auto cells = base::split(lines[line], '\t');
      Entry& row = rows.emplace_back();
      for (size_t i = 0; i < columns.size(); ++i) row.values[columns[i]] = {cells.at(i)};
    }
  }
  return rows;
}

}  // namespace gpuwhy::knowledge
