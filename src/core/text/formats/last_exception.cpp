#include "core/text/formats/last_exception.h"

#include "core/base/strings.h"

namespace gpuwhy::text {

std::optional<size_t> start_of_unrelated_ending(std::string_view output) {
  constexpr std::string_view kStart = "Traceback (most recent call last):";
  size_t start = output.rfind(kStart);
  if (start == std::string_view::npos) return std::nullopt;
  const auto lines = base::words(output.substr(start + kStart.size()), "\r\n");
  const auto exception = std::ranges::find_if(lines, [](const std::string& line) { return !line.starts_with(' '); });
  // An IndexError or an AssertionError may well follow from a GPU that was not found.
  if (exception == lines.end() || exception + 1 != lines.end() ||
      !base::contains_any(exception->substr(0, exception->find(": ")),
                          {"FileNotFoundError", "IsADirectoryError", "FileExistsError", "KeyError", "NameError",
                           "SyntaxError", "ZeroDivisionError", "JSONDecodeError", "UnicodeDecodeError"}))
    return std::nullopt;
  constexpr size_t kJointBytes = 100;
  while (start > 0 &&
         base::contains(output.substr(0, start).substr(start - std::min(start, kJointBytes)), "above exception")) {
    start = output.rfind(kStart, start - 1);
    if (start == std::string_view::npos) return 0;
  }
  return start;
}

}  // namespace gpuwhy::text
