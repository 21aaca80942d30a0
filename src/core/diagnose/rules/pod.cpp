// These rules weigh what a real pod's spec and its cluster add to what was seen inside it.
#include <array>

#include "core/base/strings.h"
#include "core/diagnose/rules/rules.h"

namespace gpuwhy::diagnose {
namespace {

struct Obstacle {
  const char* sign;
  const char* cause;
};

// While one of these holds, it does not matter what the present nodes offer.
constexpr std::array kWaits = {Obstacle{"pod-gated", "pod-held-by-gate"},
                               Obstacle{"node-being-started", "gpu-node-starting"}};
constexpr std::array kObstacles = {Obstacle{"node-not-selected", "gpu-node-not-selected"},
                                   Obstacle{"node-out-of-service", "gpu-node-unavailable"},
                                   Obstacle{"taint-not-tolerated", "gpu-node-tainted"},
                                   Obstacle{"node-offers-other-name", "gpu-resource-misnamed"},
                                   Obstacle{"node-has-unhealthy-gpus", "gpu-marked-unhealthy"},
                                   Obstacle{"node-has-too-few-gpus", "gpus-all-allocated"},
                                   Obstacle{"node-offers-gpus", "gpus-all-allocated"},
                                   Obstacle{"no-node-offers-gpus", "device-plugin-not-ready"},
                                   Obstacle{"node-lacks-other-resource", "pod-waits-for-other-resource"},
                                   Obstacle{"claim-not-allocated", "gpu-claim-unallocated"}};

std::optional<Action> way_round(const facts::Sign& obstacle) {
  if (obstacle.id == "taint-not-tolerated") return action::TolerateTaints{base::words(obstacle.detail)};
  if (obstacle.id == "node-has-too-few-gpus") return action::AskForFewerGpus{obstacle.detail};
  if (obstacle.id != "node-offers-other-name") return std::nullopt;
  if (obstacle.detail.empty()) return action::AskByClaim{};
  return action::AskForResource{obstacle.detail};
}

Verdict verdict_on(const Situation& seen, const Obstacle& obstacle) {
  const facts::Sign& sign = *seen.sign(obstacle.sign);
  Verdict verdict{obstacle.cause, Stance::kShows, {{sign.text, sign.origin.source}}, Standing::kFault};
  verdict.action = way_round(sign);
  if (const facts::Sign* declined = seen.sign("scale-up-declined")) {
    verdict.evidence.push_back({declined->text, declined->origin.source});
    // A pool that has no node has no device plugin to blame.
    if (sign.detail == "no GPU node") verdict.cause = "gpu-node-unavailable";
  }
  return verdict;
}

Verdicts obstacles_of(const Situation& seen) {
  for (const Obstacle& wait : kWaits) {
    if (seen.has(wait.sign)) return {verdict_on(seen, wait)};
  }
  Verdicts found;
  for (const Obstacle& obstacle : kObstacles) {
    // The scheduler says this of a node that has no GPU too.
    const bool is_by_the_way = std::string_view(obstacle.sign) == "claim-not-allocated" && !found.empty();
    if (seen.has(obstacle.sign) && !is_by_the_way) found.push_back(verdict_on(seen, obstacle));
  }
  return found;
}

void placement(const Situation& seen, Verdicts& verdicts) {
  if (!seen.has("pod-examined")) return;
  const Verdicts found = obstacles_of(seen);
  if (found.empty()) {
    if (!seen.has("gpu-not-schedulable")) return;
    // The scheduler says the same whether the GPUs are taken or were never offered.
    verdicts.push_back({"gpus-all-allocated", Stance::kFavours});
    return rule_out(verdicts, {"device-plugin-not-ready"}, Stance::kDoubts);
  }
  verdicts.insert(verdicts.end(), found.begin(), found.end());
  if (std::ranges::find(found, "device-plugin-not-ready", &Verdict::cause) != found.end()) return;
  // The cluster's own state beats what the scheduler's message usually means.
  for (const char* symptom : {"gpu-not-schedulable", "claim-not-allocated"}) {
    for (const auto& [cause, share] : knowledge::sign_kind(symptom).candidates) {
      if (std::ranges::find(found, cause, &Verdict::cause) == found.end())
        verdicts.push_back({cause, Stance::kExcludes});
    }
  }
}

void no_request(const Situation& seen, Verdicts& verdicts) {
  if (!was_given_no_gpu(seen)) return;
  verdicts.push_back({"container-has-no-gpu",
                      stance_on_seen_fault(seen),
                      {{"container " + seen.facts.plan->name + " asks for no GPU", "the pod's spec"}},
                      Standing::kFault,
                      {},
                      action::AskForGpu{}});
}

// Without a look inside, a pod may have a GPU that it did not ask for.
void no_request_in_unseen_pod(const Situation& seen, Verdicts& verdicts) {
  if (seen.facts.plan && !seen.facts.plan->may_get_gpu_otherwise) no_request(seen, verdicts);
}

}  // namespace

bool was_given_no_gpu(const Situation& seen) {
  const auto& plan = seen.facts.plan;
  return seen.has("pod-examined") && plan && plan->gpus == 0 &&
         !seen.has_any({"cuda-works", "nodes-listed", "smi-works"});
}

Rules pod_rules() {
  return {{no_request, {kMachine}}, {no_request_in_unseen_pod, {kText, kPlan}}, {placement, {kText, kPlan}}};
}

}  // namespace gpuwhy::diagnose
