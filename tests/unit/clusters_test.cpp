// What Slurm and Kubernetes print, in shapes that no stand-in would think of.
#include <random>

#include "host/fleet/placement.h"
#include "host/fleet/slurm_nodes.h"
#include "support.h"

namespace gpuwhy::fleet {
namespace {

TEST(Gres, CountsTheGpusAmongAnythingElse) {
  std::mt19937 random(1);
  const std::array types = {"", ":a100", ":2080ti", ":(null)", ":1g.5gb"};
  const std::array tails = {"", "(S:0-1)", "(IDX:0,2-3)", "(IDX:N/A)"};
  const std::array others = {"", "shard:8,", "gpu_mem:80,", "mps:gpu:100(S:0,1),"};
  for (int round = 0; round < 500; ++round) {
    std::string gres;
    int total = 0;
    for (unsigned entry = random() % 4; entry > 0; --entry) {
      const int count = static_cast<int>(random() % 17);
      total += count;
      gres += std::string(others.at(random() % others.size())) + "gpu" + types.at(random() % types.size()) + ":" +
              std::to_string(count) + tails.at(random() % tails.size()) + ",";
    }
    EXPECT_EQ(count_gres_gpus(gres), total) << gres;
  }
}

TEST(SlurmStates, NoneWithAMarkOfPowerSavingGetsAJob) {
  for (const std::string base : {"idle", "mixed", "allocated", "completing", "down", "drained", "future", "IDLE"}) {
    for (const char mark : {'~', '%', '!', '#'}) {
      const auto nodes = parse_slurm_nodes("n|" + base + mark + "|p*|gpu|a|b\n");
      EXPECT_TRUE(slurm_obstacle(nodes.at("n"), false)) << base << mark;
      EXPECT_EQ(nodes.at("n").reason, "a|b");
    }
  }
}

TEST(Placement, AValueOfAnotherTypeAnywhereStillGivesADiagnosis) {
  const Json whole = Json::parse(R"({
    "pod": {"spec": {"containers": [{"name": "c", "resources": {"limits": {"nvidia.com/gpu": "2"}, "claims": [{}]}}],
                     "nodeSelector": {"a": "b"}, "tolerations": [{"key": "k", "operator": "Gt", "value": "1"}],
                     "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
                       "nodeSelectorTerms": [{"matchExpressions": [{"key": "a", "operator": "Lt", "values": ["1"]}]}]}}}},
            "status": {"conditions": [{"type": "PodScheduled", "status": "False", "message": "Insufficient nvidia.com/gpu"}]}},
    "nodes": [{"metadata": {"name": "n", "labels": {"a": "b", "nvidia.com/gpu.present": "true"}},
               "spec": {"taints": [{"key": "k", "value": "0", "effect": "NoSchedule"}]},
               "status": {"allocatable": {"nvidia.com/gpu": "1"}, "capacity": {"nvidia.com/gpu": "2"}}}],
    "events": [{"reason": "FailedScaleUp", "lastTimestamp": "2025-01-01T00:00:00Z"}]})");
  const Json leaves = whole.flatten();
  for (const auto& leaf : leaves.items()) {
    for (Json::json_pointer place(leaf.key()); !place.empty(); place = place.parent_pointer()) {
      for (const Json& odd : Json::parse(R"([null, -1, 1e300, "", "99999999999999999999k", [7], {"x": 1}])")) {
        Json changed = whole;
        changed[place] = odd;
        facts::Facts facts;
        facts.add_sign({"pod-examined", "pod", "p"});
        note_waiting(changed["pod"], list_at(changed, {"events"}), facts);
        note_placement(changed["pod"], list_at(changed, {"nodes"}), {}, facts);
        EXPECT_NE(advice::answer_for(facts).status, diagnose::Status::kOk) << place.to_string();
      }
    }
  }
}

}  // namespace
}  // namespace gpuwhy::fleet
