#include "host/fleet/slurm_nodes.h"

#include "core/base/strings.h"

namespace gpuwhy::fleet {
namespace {

std::string_view base_state(std::string_view state) { return state.substr(0, state.find_first_of("*~#!%$@^-+")); }

bool has_mark(const SlurmNode& node, std::string_view marks) {
  return node.state.find_first_of(marks) != std::string::npos;
}

// As in "gpu:1g.10gb:7" and "gpu:nvidia_a100_3g.20gb:2".
bool names_mig_profile(std::string_view gres) {
  const size_t at = gres.find("g.");
  return at != std::string_view::npos && at > 0 && base::is_digit(gres[at - 1]);
}

}  // namespace

int count_gres_gpus(std::string_view gres) {
  constexpr int kMost = 4096;
  std::string plain;
  int depth = 0;
  for (const char c : gres) {
    depth += c == '(' ? 1 : 0;
    if (depth == 0) plain += c;
    depth -= c == ')' && depth > 0 ? 1 : 0;
  }
  int count = 0;
  for (const std::string& entry : base::words(plain, ", ")) {
    const Words parts = base::split(entry, ':');
    if (parts.front() != "gpu") continue;
    const bool has_count = std::ranges::all_of(parts.back(), base::is_digit);
    count = std::min(kMost, count + (has_count ? std::min(base::leading_int(parts.back()).value_or(0), kMost) : 1));
  }
  return count;
}

std::map<std::string, SlurmNode> parse_slurm_nodes(std::string_view listing) {
  std::map<std::string, SlurmNode> nodes;
  for (const std::string& line : base::words(listing, "\n")) {
    const Words cells = base::split(line, '|');
    if (cells.size() < 5 || count_gres_gpus(cells[3]) == 0) continue;
    // A node is listed once for each of its partitions, and a star marks the default.
    if (cells[2].ends_with('*') || !nodes.contains(cells[0]))
      nodes[cells[0]] = {base::lower(cells[1]), cells[2].substr(0, cells[2].find('*')),
                         base::join({cells.begin() + 4, cells.end()}, "|"), count_gres_gpus(cells[3]),
                         names_mig_profile(cells[3])};
  }
  return nodes;
}

bool is_powered_down(const SlurmNode& node) {
  return has_mark(node, "~%!") || node.state == "cloud" ||
         (node.state.starts_with("pow") && !node.state.ends_with("up"));
}

std::optional<VisitResult> slurm_obstacle(const SlurmNode& node, bool may_wake) {
  using Kind = VisitResult::Kind;
  const std::string_view base = base_state(node.state);
  const std::string state = "Slurm has it as " + node.state;
  if (base::is_one_of(base, {"blocked", "perfctrs"}) && !has_mark(node, "*")) return VisitResult{Kind::kBusy, state};
  // A state that is not known here gets no job.
  const bool takes_jobs =
      base::is_one_of(base, {"idle", "mixed", "allocated", "completing", "planned", "reserved", "cloud"}) ||
      base.starts_with("pow");
  if (!takes_jobs || has_mark(node, "*$@^"))
    return VisitResult{Kind::kUnreachable, node.reason == "none" ? state : state + ": " + node.reason};
  if (may_wake) return std::nullopt;
  if (is_powered_down(node))
    return VisitResult{Kind::kUnreachable, "it is powered down, or about to be; --nodes would start it"};
  if (has_mark(node, "#") || base.starts_with("pow")) return VisitResult{Kind::kUnreachable, "it is powering up"};
  return std::nullopt;
}

}  // namespace gpuwhy::fleet
