#include "core/report/machines.h"

#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/report/escape.h"
#include "core/report/redact.h"

namespace gpuwhy::report {

std::string some_of(const std::vector<std::string>& names, size_t shown) {
  if (names.size() <= shown) return base::join(names, ", ");
  return fmt::format("{} and {} more", base::join({names.begin(), names.begin() + shown}, ", "), names.size() - shown);
}

std::string for_posting(const std::string& heading, const std::string& text, const Identity& identity) {
  Redactor redact(identity);
  std::string lines;
  for (const std::string& line : base::split(text.substr(0, text.size() - 1), '\n')) lines += redact(line) + '\n';
  return "## gpuwhy " + heading + "\n\n" + markdown_block(lines, "text");
}

}  // namespace gpuwhy::report
