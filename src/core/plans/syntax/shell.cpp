#include "core/plans/syntax/shell.h"

#include "core/base/strings.h"

namespace gpuwhy::plans {
namespace {

constexpr int kDeepest = 8;
// A variable that doubles itself on each line must not fill the memory.
constexpr size_t kLongestValue = 8192;

bool is_name_character(char c) { return base::is_letter(c) || base::is_digit(c) || c == '_'; }
size_t name_length(std::string_view text) {
  return std::find_if_not(text.begin(), text.end(), is_name_character) - text.begin();
}

// Up to and with the bracket that closes the one that the text starts with.
size_t bracketed_length(std::string_view text, char close) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += text[at] == text.front() ? 1 : text[at] == close ? -1 : 0;
    if (depth == 0) return at + 1;
  }
  return text.size();
}

std::string expand_within(std::string_view text, const Expansion& expansion, int depth);

std::string replaced(std::string value, std::string_view rule) {
  const bool is_everywhere = rule.starts_with("//");
  const auto parts = base::split(rule.substr(is_everywhere ? 2 : 1), '/');
  const std::string with = parts.size() > 1 ? parts[1] : "";
  if (parts[0].empty() || base::contains_any(parts[0], {"*", "?", "[", "\\"})) return {kUnknown};
  for (size_t at = value.find(parts[0]); at != std::string::npos && value.size() < kLongestValue;
       at = is_everywhere ? value.find(parts[0], at + with.size()) : std::string::npos)
    value.replace(at, parts[0].size(), with);
  return value;
}

// `inside` is what stands between the braces.
std::string parameter(std::string_view inside, const Expansion& expansion, int depth) {
  const auto found = expansion.variables.find(inside.substr(0, name_length(inside)));
  const bool is_set = found != expansion.variables.end();
  std::string value = is_set ? found->second : expansion.is_unset_empty ? "" : std::string{kUnknown};
  std::string_view rule = inside.substr(name_length(inside));
  const bool is_given = is_set && !(rule.starts_with(':') && value.empty());
  if (rule.starts_with(':')) rule.remove_prefix(1);
  if (rule.empty() || rule.starts_with('?')) return value;
  if (rule.starts_with('-') || rule.starts_with('='))
    return is_given ? value : expand_within(rule.substr(1), expansion, depth + 1);
  if (rule.starts_with('+'))
    return is_given || is_unknown(value) ? expand_within(rule.substr(1), expansion, depth + 1) : "";
  return rule.starts_with('/') ? replaced(value, rule) : std::string{kUnknown};
}

// The text starts with a dollar sign, and loses what is expanded.
std::string take_expansion(std::string_view& text, const Expansion& expansion, int depth) {
  text.remove_prefix(1);
  const bool is_bracketed = text.starts_with('{') || text.starts_with('(');
  const size_t length = is_bracketed ? bracketed_length(text, text.front() == '{' ? '}' : ')') : name_length(text);
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(length);
  if (length == 0) return "$";
  if (taken.starts_with('(') || depth > kDeepest) return {kUnknown};
  return parameter(is_bracketed ? taken.substr(1, std::max<size_t>(length, 2) - 2) : taken, expansion, depth);
}

std::string expand_within(std::string_view text, const Expansion& expansion, int depth) {
  std::string result;
  while (!text.empty() && result.size() <= kLongestValue) {
    if (text.front() == '$') {
      result += take_expansion(text, expansion, depth);
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result.size() > kLongestValue ? std::string{kUnknown} : result;
}

class Lexer {
 public:
  Lexer(std::string_view text, size_t line, bool has_operators)
      : text_(text), line_(line), has_operators_(has_operators) {}

  bool is_done() const { return text_.empty(); }

  // The words up to the next operator, which `ending` gets.
  std::vector<Word> command(const Expansion& expansion, std::string& ending) {
    constexpr size_t kMostWords = 4096;
    std::vector<Word> words;
    for (ending.clear(); ending.empty() && !text_.empty();) {
      if (text_.starts_with("\\\n")) {
        take(2);
      } else if (has_operators_ && text_.front() == '#') {
        take(text_.find('\n'));
      } else if (is_operator(text_.front())) {
        ending = take(base::starts_with_any(text_, {"&&", "||"}) ? 2 : 1);
      } else if (base::contains(" \t\n", text_.substr(0, 1))) {
        take(1);
      } else {
        word(expansion, words);
        if (words.size() > kMostWords) words.resize(kMostWords);
      }
    }
    return words;
  }

 private:
  bool is_operator(char c) const { return has_operators_ && base::contains(";&|()\n", {&c, 1}); }

  std::string_view take(size_t count) {
    const std::string_view taken = text_.substr(0, count);
    line_ += std::ranges::count(taken, '\n');
    text_.remove_prefix(taken.size());
    return taken;
  }

  void word(const Expansion& expansion, std::vector<Word>& words) {
    Word word{"", line_};
    char quote = 0;
    bool is_quoted = false;
    while (!text_.empty() &&
           (quote != 0 || (!is_operator(text_.front()) && !base::contains(" \t\n", text_.substr(0, 1))))) {
      const char c = text_.front();
      if (text_.starts_with("\\\n")) {
        take(2);
      } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
        quote = quote == 0 ? take(1).front() : (take(1), '\0');
        is_quoted = true;
      } else if (c == '\\' && quote != '\'') {
        word.text += take(2).substr(1);
      } else if (c == '`' && quote != '\'') {
        take(std::min(text_.find('`', 1), text_.size() - 1) + 1);
        word.text += kUnknown;
      } else if (c == '$' && quote != '\'') {
        std::string_view rest = text_;
        word.text += take_expansion(rest, expansion, 0);
        take(text_.size() - rest.size());
      } else {
        word.text += take(1);
      }
      if (word.text.size() > kLongestValue)
        word.text = word.text.substr(0, std::min(name_length(word.text) + 1, kLongestValue / 2)) + kUnknown;
    }
    // A variable may hold several arguments.
    const bool is_one = is_quoted || !has_operators_ || word.text.substr(name_length(word.text)).starts_with("=");
    if (is_one && !base::contains(word.text.substr(0, name_length(word.text) + 2), "=="))
      return words.push_back(std::move(word));
    for (std::string& part : is_quoted ? std::vector{word.text} : base::words(word.text))
      words.push_back({std::move(part), word.line});
  }

  std::string_view text_;
  size_t line_;
  bool has_operators_;
};

void note_assignments(const ShellCommand& command, Expansion& expansion) {
  const auto name_of = [](const Word& word) {
    const size_t length = name_length(word.text);
    return length > 0 && word.text[length] == '=' ? word.text.substr(0, length) : "";
  };
  const auto is_assignment = [&](const Word& word) { return !name_of(word).empty(); };
  if (command.words.front().text != "export" && !std::ranges::all_of(command.words, is_assignment)) return;
  for (const Word& word : command.words) {
    if (is_assignment(word))
      expansion.variables[name_of(word)] =
          command.is_conditional ? std::string{kUnknown} : word.text.substr(name_of(word).size() + 1);
  }
}

}  // namespace

std::string expand(std::string_view text, const Expansion& expansion) { return expand_within(text, expansion, 0); }

std::vector<Word> split_words(std::string_view text, size_t first_line, const Expansion& expansion) {
  std::string ending;
  return Lexer(text, first_line, false).command(expansion, ending);
}

std::vector<ShellCommand> split_commands(std::string_view script, size_t first_line, Expansion expansion) {
  std::vector<ShellCommand> commands;
  Lexer lexer(script, first_line, true);
  int depth = 0;
  bool follows_test = false;
  bool is_in_test = false;
  for (std::string ending; !lexer.is_done();) {
    ShellCommand command{lexer.command(expansion, ending)};
    auto first = command.words.begin();
    // A RUN's own options stand before its first command.
    const auto is_option = [](const Word& word) { return word.text.starts_with("--"); };
    const auto start = std::find_if_not(first, command.words.end(), is_option);
    if (start != first && start != command.words.end()) {
      commands.push_back({{first, start}});
      first = start;
    }
    for (; first != command.words.end() &&
           base::is_one_of(first->text, {"if", "case", "then", "else", "elif", "fi", "esac", "do", "{", "}", "!"});
         ++first)
      depth = std::max(0, depth + (base::is_one_of(first->text, {"if", "case"})   ? 1
                                   : base::is_one_of(first->text, {"fi", "esac"}) ? -1
                                                                                  : 0));
    command.words.erase(command.words.begin(), first);
    if (command.words.empty()) continue;
    command.is_conditional = depth > 0 || follows_test;
    const bool is_test = depth == 0 && base::is_one_of(command.words.front().text, {"[", "[[", "test"});
    // What follows `a || true &&` runs either way.
    is_in_test = ending == "&&" && (is_test || is_in_test);
    follows_test = ending == "||" || is_in_test;
    note_assignments(command, expansion);
    commands.push_back(std::move(command));
  }
  return commands;
}

}  // namespace gpuwhy::plans
