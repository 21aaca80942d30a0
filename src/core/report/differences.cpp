#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/report/json.h"
#include "core/report/machines.h"
#include "core/report/terminal.h"

namespace gpuwhy::report {
namespace {

using compare::Likeness;

void two_sides(const Likeness& first, const Likeness& second, Terminal& out) {
  out.wrap("- ", first.machines.front(), Ink::kRed);
  out.wrap("+ ", second.machines.front(), Ink::kGreen);
  out.gap();
  for (const compare::Difference& difference : second.differences) {
    out.wrap("", difference.what, Ink::kPlain, Ink::kBold);
    out.wrap("  - ", difference.usual, Ink::kRed);
    out.wrap("  + ", difference.here, Ink::kGreen);
  }
}

void odd_ones(const std::vector<Likeness>& groups, Terminal& out) {
  constexpr size_t kGroups = 4;
  constexpr size_t kDifferences = 2;
  out.wrap("", fmt::format("{} alike: {}", groups.front().machines.size(), some_of(groups.front().machines, 2)),
           Ink::kPlain, Ink::kGreen);
  out.gap();
  for (size_t at = 1; at < std::min(groups.size(), kGroups + 1); ++at) {
    const auto& differences = groups[at].differences;
    const size_t shown = std::min(differences.size(), groups.size() > 3 ? kDifferences : kDifferences * 2);
    out.wrap("",
             fmt::format("{} odd: {}{}", groups[at].machines.size(), some_of(groups[at].machines, 3),
                         differences.size() > shown ? fmt::format(" ({} differences)", differences.size()) : ""),
             Ink::kPlain, Ink::kYellow);
    for (size_t one = 0; one < shown; ++one)
      out.wrap("  ", fmt::format("{}: {} (usually {})", differences[one].what, differences[one].here,
                                 differences[one].usual));
  }
  if (groups.size() > kGroups + 1)
    out.wrap("", fmt::format("{} more groups; --format json lists all.", groups.size() - kGroups - 1));
}

Json differences_json(const std::vector<Likeness>& groups) {
  Json list = Json::array();
  for (const Likeness& group : groups) {
    Json differences = Json::array();
    for (const auto& difference : group.differences)
      differences.push_back({{"what", difference.what}, {"usual", difference.usual}, {"here", difference.here}});
    list.push_back({{"machines", group.machines}, {"differences", differences}});
  }
  return {{"schema", kSchema}, {"differs", groups.size() > 1}, {"groups", list}};
}

}  // namespace

std::string differences(const std::vector<Likeness>& groups, Format format, const Style& style,
                        const Identity& identity) {
  if (format == Format::kJson) return dump(differences_json(groups));
  Terminal out(format == Format::kText ? style : Style{.width = 1000});
  if (groups.size() == 1) {
    out.wrap("", fmt::format("Nothing that could matter differs among the {}.", groups.front().machines.size()),
             Ink::kPlain, Ink::kGreen);
  } else if (groups.size() == 2 && groups.front().machines.size() == 1) {
    two_sides(groups.front(), groups.back(), out);
  } else {
    odd_ones(groups, out);
  }
  return format == Format::kText ? out.text() : for_posting("diff", out.text(), identity);
}

}  // namespace gpuwhy::report
