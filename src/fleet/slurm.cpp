// One ordinary job of one GPU on each node.
#include <fmt/format.h>

#include <map>

#include "facts/text.h"
#include "fleet/visit.h"

namespace gpuwhy::fleet {
namespace {

using namespace std::chrono_literals;

struct Node {
  std::string state;
  std::string partition;
  std::string reason;
};

Answer visit(const std::string& name, const Node& node, const SlurmChoice& choice, const Errand& errand,
             const Limit& limit) {
  if (node.state.ends_with('*') ||
      facts::starts_with_any(node.state, {"down", "drain", "fail", "maint", "unk", "inval", "future"}))
    return {Answer::Kind::kUnreachable, "Slurm has it as " + node.state + ": " + node.reason};
  const auto left = limit.deadline - Clock::now();
  const Words srun = {"srun",
                      "--nodes=1",
                      "--ntasks=1",
                      "--nodelist=" + name,
                      "--partition=" + node.partition,
                      "--gres=gpu:1",
                      "--job-name=gpuwhy",
                      "--quiet",
                      fmt::format("--immediate={}", std::clamp<long>(left / 4s, 1, 30)),
                      fmt::format("--time={}", left / 1min + 1)};
  const Answer answer = send_errand(srun + choice.srun_options + bootstrap(errand), errand, limit);
  const bool is_taken = answer.kind == Answer::Kind::kUnreachable &&
                        facts::contains(answer.text, "Unable to allocate resources") &&
                        facts::contains_any(answer.text, {"busy", "timed out", "Immediate execution impossible"});
  return is_taken ? Answer{Answer::Kind::kBusy, "no GPU of it was free"} : answer;
}

}  // namespace

std::vector<Visit> slurm_visits(const SlurmChoice& choice, const Errand& errand, const Limit& limit) {
  Words sinfo = {"sinfo", "--Node", "--noheader", "--format=%N|%T|%P|%G|%E"};
  if (!choice.partition.empty()) sinfo.push_back("--partition=" + choice.partition);
  if (!choice.nodes.empty()) sinfo.push_back("--nodes=" + choice.nodes);
  const ToolResult listing = run_tool(sinfo, limit);
  if (!listing.is_ok()) throw FleetError("cannot list Slurm's nodes: " + listing.reason());
  std::map<std::string, Node> nodes;
  for (const std::string& line : facts::words(listing.output, "\n")) {
    const auto cells = facts::split(line, '|');
    if (cells.size() < 5 || !facts::contains(cells[3], "gpu")) continue;
    // A node is listed once for each of its partitions, and a star marks the default.
    if (cells[2].ends_with('*') || !nodes.contains(cells[0]))
      nodes[cells[0]] = {cells[1], cells[2].substr(0, cells[2].find('*')), cells[4]};
  }
  std::vector<Visit> visits;
  visits.reserve(nodes.size());
  for (const auto& entry : nodes)
    visits.push_back({entry.first, [entry, &choice, &errand](const Limit& own) {
                        return visit(entry.first, entry.second, choice, errand, own);
                      }});
  return visits;
}

}  // namespace gpuwhy::fleet
