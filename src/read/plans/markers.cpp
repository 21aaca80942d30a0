// Environment markers, as far as an x86-64 Linux machine and the Python's version decide them.
#include "facts/text.h"
#include "knowledge/pattern.h"
#include "read/plans/readers.h"

namespace gpuwhy::read {
namespace {

std::optional<bool> clause_holds(const std::string& clause, const std::optional<facts::Version>& python) {
  static const knowledge::Regex of_platform(
      R"(^\(*\s*(?:sys_platform|platform_system|platform_machine|os_name)\s*(==|!=)\s*['"](\w+)['"]\s*\)*$)");
  static const knowledge::Regex of_python(R"(^\(*\s*python_version\s*([<>=!~]=?)\s*['"](\d+\.\d+)['"]\s*\)*$)");
  if (const auto match = of_platform.find(clause))
    return facts::is_one_of(facts::lower((*match)[2]), {"linux", "linux2", "x86_64", "posix"}) == ((*match)[1] == "==");
  const auto match = of_python.find(clause);
  const auto range = match ? facts::Requirement::parse("python" + match->text(1) + match->text(2)) : std::nullopt;
  return range && python ? std::optional(range->allows(python->release())) : std::nullopt;
}

}  // namespace

std::optional<bool> holds_on_linux(const std::string& marker, const std::optional<facts::Version>& python) {
  static const knowledge::Regex joint(R"(\s+(and|or)\s+)");
  if (marker.empty()) return true;
  const auto split = marker.size() < 400 ? joint.find(marker) : std::nullopt;
  if (!split) return clause_holds(marker, python);
  if (facts::contains(marker, " and ") && facts::contains(marker, " or ")) return std::nullopt;
  const auto left = holds_on_linux(marker.substr(0, split->begin), python);
  const auto right = holds_on_linux(marker.substr(split->end), python);
  const bool decider = (*split)[1] == "or";
  return left == decider || right == decider ? std::optional(decider) : left && right ? left : std::nullopt;
}

}  // namespace gpuwhy::read
