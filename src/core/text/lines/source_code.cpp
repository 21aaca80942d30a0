#include "core/text/lines/source_code.h"

#include "core/base/pattern.h"
#include "core/base/strings.h"

namespace gpuwhy::text {

std::string_view without_source_strings(std::string_view line, std::string& scratch) {
  static const base::Regex code(
      R"(^(?:[^\w"']{0,12}\d+[^\w"']{1,40}(?:f?["']|(?:\w+ = \(?)f?["']))"
      R"(|^(?:[^\w"']{0,12}\d+[^\w"']{1,40})?(?-i:raise \w|print ?\(|f?printf ?\(|echo "|assert |log(?:ger|ging)?\.\w+\(|warnings\.warn\(|sys\.exit\(|TORCH_CHECK\()|(?:el)?if ["'])|\bgrep (?:-\S+ )*["'])");
  if ((!base::contains(line, "\"") && !base::contains(line, "'")) || !code.matches(line)) return line;
  scratch.clear();
  char quote = 0;
  std::string inside;
  for (const char c : line) {
    if (quote == 0) {
      scratch += c;
      if (c == '"' || c == '\'') quote = c;
    } else if (c != quote) {
      inside += c;
    } else {
      // One word is an argument, such as 'GPU', and no message.
      scratch.append(base::contains(inside, " ") ? "" : inside).push_back(c);
      inside.clear();
      quote = 0;
    }
  }
  return scratch;
}

}  // namespace gpuwhy::text
