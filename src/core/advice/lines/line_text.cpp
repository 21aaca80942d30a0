#include "core/advice/lines/line_text.h"

namespace gpuwhy::advice {

std::string line_at(const Situation& seen, const std::string& source) {
  const auto& plan = seen.facts.plan;
  return plan && plan->lines.contains(source) ? plan->lines.at(source) : "";
}

std::string with_replaced(std::string line, std::string_view part, std::string_view replacement, size_t from) {
  const size_t at = line.find(part, from);
  return at == std::string::npos || part.empty() ? "" : line.replace(at, part.size(), replacement);
}

}  // namespace gpuwhy::advice
