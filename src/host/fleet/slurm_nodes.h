// These functions read sinfo's list of Slurm nodes, and tell which of them can take a job.
#pragma once

#include <map>
#include <optional>

#include "host/fleet/visit.h"

namespace gpuwhy::fleet {

struct SlurmNode {
  std::string state;  // "idle~"
  std::string partition;
  std::string reason;
  int gpus = 0;
  bool has_mig = false;  // it then counts instances
};

// Those that have a GPU in their GRES.
std::map<std::string, SlurmNode> parse_slurm_nodes(std::string_view listing);
inline constexpr const char* kSlurmNodeFormat = "--format=%N|%T|%P|%G|%E";

// In a list such as "gpu:a100:2(IDX:0,3),shard:8".
int count_gres_gpus(std::string_view gres);

// Off or on its way there. A job would make Slurm start it, or keep it up.
bool is_powered_down(const SlurmNode& node);
// The result for a node that is to get no job.
std::optional<VisitResult> slurm_obstacle(const SlurmNode& node, bool may_wake);

}  // namespace gpuwhy::fleet
