#include "report/redact.h"

#include "facts/text.h"
#include "knowledge/pattern.h"

namespace gpuwhy::report {
namespace {

using knowledge::Regex;

// The first group that catches anything is replaced.
const std::vector<std::pair<std::string, Regex>>& private_parts() {
  static const std::vector<std::pair<std::string, Regex>> parts = {
      {"SECRET", Regex(R"(://([^/\s@]+)@)")},
      {"SECRET",
       Regex(
           R"((?:token|secret|pass(?:w(?:or)?d)?|[-_]key|apikey|credential|signature|\bsig)s?["']?(?:=|: ?)\[?["']?([^\s"'&]{6,}))")},
      {"SECRET",
       Regex(
           R"((?:bearer|authorization: basic|--token|--password|--api-key|login(?: \S+)*? -p) (\S+)|\b([0-9a-f]{40,})\b)")},
      {"SECRET", Regex(R"(\b((?-i:hf_|gh[pousr]_|sk-|nvapi-|glpat-|AKIA|eyJ)[\w.-]{16,}))")},
      {"UUID", Regex(R"(\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b)")},
      {"SERIAL", Regex(R"(serial(?: number)? ?: ?(\w{6,}))")},
      {"USER", Regex(R"(\\Users\\+([^\\:"']{1,40})\\|\b(?:USER|LOGNAME)=(\S+)|torchinductor_(\w+))")},
      {"USER", Regex(R"((?:/(?:home\w?|Users|scratch|media|people)/)((?:(?-i:[a-z]|[A-Z]{3,})/)?[^/\s:"']+))")},
      {"USER@HOST", Regex(R"((?:^|[\s\[(<])([a-z][\w.+-]*@[\w.-]+))")},
      {"HOST",
       Regex(
           R"(on this host \(([^)]+)\)|^([\w.-]+):\d+:\d+ \[|slurmstepd-([\w.-]+)|\b(ip(?:-\d+){4}[\w.]*)|hostname: ([\w.-]+))")},
      {"ADDRESS",
       Regex(
           R"((?:^|[\s/(\[<@]|\w=)((?:\d{1,3}\.){3}\d{1,3})(?:$|[^\w.-]|\.$)|\b((?:[0-9a-f]{1,4}::?){4,7}[0-9a-f]{1,4})\b)")},
  };
  return parts;
}

void replace_word(std::string& text, const std::string& word, std::string_view replacement) {
  constexpr size_t kShortest = 3;
  // These are everyone's, and also words of the report itself.
  if (word.size() < kShortest ||
      facts::is_one_of(word, {"root", "/root", "user", "admin", "nvidia", "cuda", "gpu", "ubuntu", "localhost"}))
    return;
  // A longer name is private in "maria-env" too; a short one may be part of an ordinary word there.
  const auto is_word_character = [&](size_t at) {
    return at < text.size() && (facts::is_letter(text[at]) || facts::is_digit(text[at]) ||
                                (word.size() == kShortest && (text[at] == '_' || text[at] == '-')));
  };
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (!is_word_character(at - 1) && !is_word_character(at + word.size())) {
      text.replace(at, word.size(), replacement);
      at += replacement.size() - 1;
    }
  }
}

}  // namespace

std::string Redactor::stand_in(const std::string& kind, std::string_view value) {
  if (kind == "SECRET") return kind;
  auto& known = numbers_[kind];
  const size_t number = known.emplace(value, known.size() + 1).first->second;
  return number == 1 ? kind : kind + "-" + std::to_string(number);
}

std::string Redactor::operator()(std::string_view text) {
  std::string result(text);
  for (const auto& [kind, regex] : private_parts()) {
    for (auto match = regex.find(result); match;) {
      const std::string_view value = match->caught();
      const size_t at = value.data() - result.data();
      const std::string replacement =
          facts::is_one_of(value, {"kubernetes", "$USER"}) ? std::string(value) : stand_in(kind, value);
      result.replace(at, value.size(), replacement);
      match = regex.find(result, at + replacement.size());
    }
  }
  replace_word(result, identity_.home, "/home/USER");
  replace_word(result, identity_.host, "HOST");
  replace_word(result, identity_.user, "USER");
  return result;
}

}  // namespace gpuwhy::report
