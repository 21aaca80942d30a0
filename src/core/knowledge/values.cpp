#include "core/knowledge/values.h"

#include "core/knowledge/data_file.h"

namespace gpuwhy::knowledge {

const std::vector<ValueKind>& value_kinds() {
  static const auto all = [] {
    std::vector<ValueKind> list;
    for (const Entry& entry : read_entries("values", "value")) {
      list.push_back({entry.text("fact"), entry.patterns("match"), entry.patterns("words"), entry.regex("unless")});
    }
    return list;
  }();
  return all;
}

const std::vector<Exchange>& exchanges() {
  static const auto all = [] {
    std::vector<Exchange> list;
    for (const Entry& entry : read_entries("values", "exchange")) {
      list.push_back({entry.patterns("asked"), entry.regex("unless"), std::stoi(entry.text("within"))});
      for (const Entry& answer : entry.entries("answers")) {
        list.back().answers.push_back({base::Regex(answer.text("match")), answer.text("sign"), answer.text("fact")});
      }
    }
    return list;
  }();
  return all;
}

}  // namespace gpuwhy::knowledge
