#include "core/base/required_words.h"

#include "core/base/strings.h"

namespace gpuwhy::base {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kShortestWord = 3;

// Where the escape, class, count, group or character at `start` ends.
size_t item_end(std::string_view regex, size_t start) {
  const char first = regex[start];
  if (first == '\\') return start + 2;
  if (first == '{') return std::min(regex.find('}', start), regex.size()) + 1;
  size_t at = start + 1;
  if (first == '[') {
    while (at < regex.size() && regex[at] != ']') at += regex[at] == '\\' ? 2 : 1;
  } else if (first == '(') {
    while (at < regex.size() && regex[at] != ')') at = item_end(regex, at);
  } else {
    return at;
  }
  return at + 1;
}

std::vector<Words> of_sequence(std::string_view regex) {
  std::vector<Words> lists;
  std::string run;
  const auto end_run = [&] {
    if (run.size() >= kShortestWord) lists.push_back({lower(run)});
    run.clear();
  };
  for (size_t at = 0, end = 0; at < regex.size(); at = end) {
    end = item_end(regex, at);
    const bool is_optional = end < regex.size() && contains("?*{", regex.substr(end, 1));
    if (!is_optional && (is_letter(regex[at]) || regex[at] == ' ' || regex[at] == '_')) {
      run += regex[at];
      continue;
    }
    end_run();
    const std::string_view item = regex.substr(at, end - at);
    const size_t opening = item.starts_with("(?:") ? 3 : item.starts_with('(') && !item.starts_with("(?") ? 1 : 0;
    if (is_optional || opening == 0) continue;
    for (Words& words : required_words(item.substr(opening, item.size() - opening - 1)))
      lists.push_back(std::move(words));
  }
  end_run();
  return lists;
}

}  // namespace

std::vector<Words> required_words(std::string_view regex) {
  Words either;
  size_t start = 0;
  for (size_t at = 0; at <= regex.size(); at = at < regex.size() ? item_end(regex, at) : at + 1) {
    if (at < regex.size() && regex[at] != '|') continue;
    auto lists = of_sequence(regex.substr(start, at - start));
    if (lists.empty() || (start == 0 && at == regex.size())) return lists;
    const auto longest = std::ranges::max_element(lists, {}, [](const Words& words) { return words.front().size(); });
    either.insert(either.end(), longest->begin(), longest->end());
    start = at + 1;
  }
  return either.empty() ? std::vector<Words>() : std::vector<Words>{either};
}

}  // namespace gpuwhy::base
