// Environment markers, as far as an x86-64 Linux machine and the Python's version decide them.
#include "core/base/pattern.h"
#include "core/base/strings.h"
#include "core/plans/readers/readers.h"

namespace gpuwhy::plans {
namespace {

std::optional<bool> clause_holds(const std::string& clause, const std::optional<base::Version>& python) {
  static const base::Regex of_platform(
      R"(^\(*\s*(?:sys_platform|platform_system|platform_machine|os_name)\s*(==|!=)\s*['"](\w+)['"]\s*\)*$)");
  static const base::Regex of_python(R"(^\(*\s*python_version\s*([<>=!~]=?)\s*['"](\d+\.\d+)['"]\s*\)*$)");
  if (const auto match = of_platform.find(clause))
    return base::is_one_of(base::lower((*match)[2]), {"linux", "linux2", "x86_64", "posix"}) == ((*match)[1] == "==");
  const auto match = of_python.find(clause);
  const auto range = match ? base::Requirement::parse("python" + match->text(1) + match->text(2)) : std::nullopt;
  return range && python ? std::optional(range->allows(base::PackageVersion(python->release()))) : std::nullopt;
}

}  // namespace

std::optional<bool> holds_on_linux(const std::string& marker, const std::optional<base::Version>& python) {
  static const base::Regex joint(R"(\s+(and|or)\s+)");
  if (marker.empty()) return true;
  const auto split = marker.size() < 400 ? joint.find(marker) : std::nullopt;
  if (!split) return clause_holds(marker, python);
  if (base::contains(marker, " and ") && base::contains(marker, " or ")) return std::nullopt;
  const auto left = holds_on_linux(marker.substr(0, split->begin), python);
  const auto right = holds_on_linux(marker.substr(split->end), python);
  const bool decider = (*split)[1] == "or";
  return left == decider || right == decider ? std::optional(decider) : left && right ? left : std::nullopt;
}

}  // namespace gpuwhy::plans
