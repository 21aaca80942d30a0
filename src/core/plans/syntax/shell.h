// These functions know just enough of the shell to see which commands a script runs. Nothing is ever run.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpuwhy::plans {

using Variables = std::map<std::string, std::string, std::less<>>;

// Stands in a word for what cannot be known, such as a command's output.
constexpr char kUnknown = '\x1a';
inline bool is_unknown(std::string_view text) { return text.find(kUnknown) != std::string_view::npos; }

struct Word {
  std::string text;
  size_t line = 0;
};

struct ShellCommand {
  std::vector<Word> words;
  bool is_conditional = false;  // inside an if or a case, or after a test
  bool is_quoted = false;       // it stands in a string or a list, and so its words are not the line's
};

struct Expansion {
  Variables variables;
  bool is_unset_empty = false;  // else a variable that is not listed is unknown
};

// Replaces $NAME, ${NAME}, ${NAME:-WORD} and their like.
std::string expand(std::string_view text, const Expansion& expansion);

// As a Dockerfile's ENV or FROM has them: quoted and expanded, with no operators.
std::vector<Word> split_words(std::string_view text, size_t first_line, const Expansion& expansion);

// Assignments take effect for the commands that follow.
std::vector<ShellCommand> split_commands(std::string_view script, size_t first_line, Expansion expansion);

}  // namespace gpuwhy::plans
