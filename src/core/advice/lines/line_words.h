// These functions find the words in one line of a shell command, so that one can be changed and the rest left alone.
#pragma once

#include <string>
#include <vector>

namespace gpuwhy::advice {

struct LineWord {
  size_t begin = 0;
  size_t end = 0;
  std::string text;  // without its quotes
};

// Without operators, the comment and the backslash at its end. None if a quote is left open.
std::vector<LineWord> words_in_line(const std::string& line);

// The text as one word. If it needs quotes, it gets those that this word has, where they will do.
std::string quoted_like(const std::string& line, const LineWord& word, const std::string& text);

}  // namespace gpuwhy::advice
