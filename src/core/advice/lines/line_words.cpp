#include "core/advice/lines/line_words.h"

#include "core/base/strings.h"

namespace gpuwhy::advice {

std::vector<LineWord> words_in_line(const std::string& line) {
  const size_t last = line.find_last_not_of(" \t");
  const size_t length = last == std::string::npos ? 0 : line[last] == '\\' ? last : last + 1;
  const auto is_gap = [&](size_t at) { return base::contains(" \t;&|()", line.substr(at, 1)); };
  std::vector<LineWord> words;
  for (size_t at = 0; at < length && line[at] != '#';) {
    if (is_gap(at)) {
      ++at;
      continue;
    }
    LineWord word{at};
    char quote = 0;
    for (; at < length && (quote != 0 || !is_gap(at)); ++at) {
      if (line[at] == quote || (quote == 0 && (line[at] == '"' || line[at] == '\''))) {
        quote = quote == 0 ? line[at] : '\0';
      } else {
        if (line[at] == '\\' && quote != '\'' && at + 1 < length) ++at;
        word.text += line[at];
      }
    }
    if (quote != 0) return {};
    word.end = at;
    words.push_back(std::move(word));
  }
  return words;
}

std::string quoted_like(const std::string& line, const LineWord& word, const std::string& text) {
  const char quote = line[word.begin];
  const bool will_do = (quote == '\'' && !base::contains(text, "'")) ||
                       (quote == '"' && text.find_first_of("\"\\$`") == std::string::npos);
  const std::string plain = base::shell_word(text);
  return will_do && plain != text ? quote + text + quote : plain;
}

}  // namespace gpuwhy::advice
