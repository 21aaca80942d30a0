#include <fmt/format.h>

#include <set>

#include "core/base/strings.h"
#include "core/report/json.h"
#include "core/report/machines.h"
#include "core/report/terminal.h"
#include "core/report/words.h"

namespace gpuwhy::report {
namespace {

using compare::NodeState;
using compare::NodeVerdict;

// Faults first, and the healthy last.
std::map<std::tuple<int, NodeState, std::string>, std::vector<const NodeVerdict*>> by_cause(
    const std::vector<NodeVerdict>& nodes) {
  static constexpr std::array kOrder = {NodeState::kFault,       NodeState::kHung,    NodeState::kUnknown,
                                        NodeState::kUnreachable, NodeState::kWarning, NodeState::kBusy,
                                        NodeState::kOk};
  std::map<std::tuple<int, NodeState, std::string>, std::vector<const NodeVerdict*>> groups;
  for (const NodeVerdict& node : nodes)
    groups[{std::ranges::find(kOrder, node.state) - kOrder.begin(), node.state, node.cause}].push_back(&node);
  return groups;
}

std::vector<std::string> names_of(const std::vector<const NodeVerdict*>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeVerdict* node : nodes) names.push_back(node->name);
  return names;
}

// Details that differ only in a name or a number count as one.
std::vector<const NodeVerdict*> with_distinct_details(const std::vector<const NodeVerdict*>& nodes, size_t most) {
  std::set<std::string> known = {""};
  std::vector<const NodeVerdict*> chosen;
  for (const NodeVerdict* node : nodes) {
    std::string gist = node->detail;
    if (const size_t at = gist.find(node->name); at != std::string::npos) gist.erase(at, node->name.size());
    std::erase_if(gist, base::is_digit);
    if (chosen.size() < most && known.insert(gist).second) chosen.push_back(node);
  }
  return chosen;
}

Json fleet_json(const std::vector<NodeVerdict>& nodes, const std::vector<facts::Unchecked>& unchecked) {
  Json document = {{"schema", kSchema},
                   {"status", name(compare::status_of_fleet(nodes))},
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
                                 {"snapshot", or_null(node.snapshot)},
                                 {"gpus", node.gpus > 0 ? Json(node.gpus) : Json()},
                                 {"gpus_tried", node.gpus_tried}});
  }
  for (const facts::Unchecked& item : unchecked)
    document["unchecked"].push_back({{"what", item.what}, {"why", item.why}});
  return document;
}

}  // namespace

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
    for (const NodeVerdict* node : with_distinct_details(members, first.cause.empty() ? 3 : 1))
      out.wrap(indent, members.size() > 1 ? node->name + ": " + node->detail : node->detail);
    if (!first.snapshot.empty() && first.state != NodeState::kOk)
      out.command(indent.size(), "gpuwhy explain " + base::shell_word(first.snapshot));
  }
  for (const facts::Unchecked& item : unchecked)
    out.wrap("Not checked: ", fmt::format("{} ({}).", item.what, item.why));
  return format == Format::kText ? out.text() : for_posting("fleet", out.text(), identity);
}

}  // namespace gpuwhy::report
