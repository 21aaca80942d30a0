#include "report/machines.h"

#include <fmt/format.h>

#include "facts/text.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/redact.h"
#include "report/terminal.h"
#include "report/words.h"

namespace gpuwhy::report {
namespace {

using diagnose::Likeness;
using diagnose::NodeState;
using diagnose::NodeVerdict;

std::string some_of(const std::vector<std::string>& names, size_t shown) {
  if (names.size() <= shown) return facts::join(names, ", ");
  return fmt::format("{} and {} more", facts::join({names.begin(), names.begin() + shown}, ", "), names.size() - shown);
}

std::string for_posting(const std::string& heading, const std::string& text, const Identity& identity) {
  Redactor redact(identity);
  std::string lines;
  for (const std::string& line : facts::split(text.substr(0, text.size() - 1), '\n')) lines += redact(line) + '\n';
  return "## gpuwhy " + heading + "\n\n" + markdown_block(lines, "text");
}

void two_sides(const Likeness& first, const Likeness& second, Terminal& out) {
  out.wrap("- ", first.machines.front(), Ink::kRed);
  out.wrap("+ ", second.machines.front(), Ink::kGreen);
  out.gap();
  for (const diagnose::Difference& difference : second.differences) {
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

// Faults first, and the healthy last.
std::map<std::tuple<int, NodeState, std::string>, std::vector<const NodeVerdict*>> by_cause(
    const std::vector<NodeVerdict>& nodes) {
  static constexpr std::array kOrder = {6, 4, 0, 2, 5, 3, 1};
  std::map<std::tuple<int, NodeState, std::string>, std::vector<const NodeVerdict*>> groups;
  for (const NodeVerdict& node : nodes)
    groups[{kOrder.at(static_cast<size_t>(node.state)), node.state, node.cause}].push_back(&node);
  return groups;
}

std::vector<std::string> names_of(const std::vector<const NodeVerdict*>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeVerdict* node : nodes) names.push_back(node->name);
  return names;
}

Json fleet_json(const std::vector<NodeVerdict>& nodes, const std::vector<facts::Unchecked>& unchecked) {
  Json document = {{"schema", kSchema},
                   {"status", name(diagnose::status_of_fleet(nodes))},
                   {"groups", Json::array()},
                   {"nodes", Json::array()},
                   {"unchecked", Json::array()}};
  for (const auto& [key, members] : by_cause(nodes))
    document["groups"].push_back({{"state", name(members.front()->state)},
                                  {"cause", or_null(members.front()->cause)},
                                  {"nodes", names_of(members)}});
  for (const NodeVerdict& node : nodes) {
    document["nodes"].push_back({{"name", node.name},
                                 {"state", name(node.state)},
                                 {"cause", or_null(node.cause)},
                                 {"detail", node.detail},
                                 {"snapshot", or_null(node.snapshot)}});
  }
  for (const facts::Unchecked& item : unchecked)
    document["unchecked"].push_back({{"what", item.what}, {"why", item.why}});
  return document;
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

std::string fleet(const std::vector<NodeVerdict>& nodes, const std::vector<facts::Unchecked>& unchecked, Format format,
                  const Style& style, const Identity& identity) {
  if (format == Format::kJson) return dump(fleet_json(nodes, unchecked));
  std::vector<NodeVerdict> shown = nodes;
  for (size_t at = 0; format == Format::kMarkdown && at < shown.size(); ++at) {
    const std::string stand_in = fmt::format("NODE-{}", at + 1);
    for (size_t found = 0;
         shown[at].name.size() > 2 && (found = shown[at].detail.find(shown[at].name, found)) != std::string::npos;
         found += stand_in.size())
      shown[at].detail.replace(found, shown[at].name.size(), stand_in);
    shown[at].name = stand_in;
    shown[at].snapshot.clear();
  }
  Terminal out(format == Format::kText ? style : Style{.width = 1000});
  for (const auto& [key, members] : by_cause(shown)) {
    const NodeVerdict& first = *members.front();
    const Ink ink = first.state == NodeState::kFault ? Ink::kRed
                    : first.state == NodeState::kOk  ? Ink::kGreen
                                                     : Ink::kYellow;
    out.wrap(fmt::format("{:>5} {:<12}", members.size(), name(first.state)), some_of(names_of(members), 6), ink);
    const std::string indent(18, ' ');
    if (!first.cause.empty())
      out.wrap(indent, fmt::format("{} [{}]", knowledge::page(knowledge::cause(first.cause)).summary, first.cause));
    if (!first.detail.empty()) out.wrap(indent, members.size() > 1 ? first.name + ": " + first.detail : first.detail);
    if (!first.snapshot.empty() && first.state != NodeState::kOk)
      out.command(indent.size(), "gpuwhy explain " + facts::shell_word(first.snapshot));
  }
  for (const facts::Unchecked& item : unchecked)
    out.wrap("Not checked: ", fmt::format("{} ({}).", item.what, item.why));
  return format == Format::kText ? out.text() : for_posting("fleet", out.text(), identity);
}

}  // namespace gpuwhy::report
