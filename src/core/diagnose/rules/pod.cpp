// What a real pod's spec and its cluster add to what was seen inside it.
#include <fmt/format.h>

#include <array>

#include "core/base/strings.h"
#include "core/diagnose/verdict.h"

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

// From KEY[=VALUE]:EFFECT. In quotes, as YAML would take a value such as true for something else.
std::string toleration_for(const std::string& taint) {
  const auto parts = base::split(taint, ':');
  const auto pair = base::split(parts.front(), '=');
  return fmt::format("{{key: \"{}\", {}, effect: {}}}", pair.front(),
                     pair.size() > 1 ? "value: \"" + pair[1] + "\"" : "operator: Exists", parts.back());
}

std::vector<knowledge::Fix> fixes_for_obstacle(const facts::Sign& sign) {
  if (sign.id == "taint-not-tolerated") {
    auto tolerations = base::words(sign.detail);
    std::ranges::transform(tolerations, tolerations.begin(), toleration_for);
    return {
        {"If the node is meant for your work, add this to the pod's spec, and create the pod again:\ntolerations: [" +
         base::join(tolerations, ", ") + "]"}};
  }
  if (sign.id == "node-has-too-few-gpus")
    return {
        {"Waiting will not help. Ask for no more than this, or spread the work over several pods:\n" + sign.detail}};
  if (sign.id != "node-offers-other-name") return {};
  if (sign.detail.empty())
    return {{"Ask for the GPU under resources.claims, by a ResourceClaimTemplate for one of these classes.",
             "kubectl get deviceclasses"}};
  return {{fmt::format("Ask for what the node offers, and create the pod again:\nresources: {{limits: {{{}: 1}}}}",
                       sign.detail)}};
}

Verdict verdict_on(const Situation& seen, const Obstacle& obstacle) {
  const facts::Sign& sign = *seen.sign(obstacle.sign);
  Verdict verdict{obstacle.cause, Stance::kShows, {{sign.text, sign.origin.source}}, Standing::kFault};
  verdict.fixes = fixes_for_obstacle(sign);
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

void judge_placement(const Situation& seen, Verdicts& verdicts) {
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

}  // namespace

bool was_given_no_gpu(const Situation& seen) {
  const auto& plan = seen.facts.plan;
  return seen.has("pod-examined") && plan && plan->gpus == 0 &&
         !seen.has_any({"cuda-works", "nodes-listed", "smi-works"});
}

void judge_pod(const Situation& seen, Verdicts& verdicts) {
  if (was_given_no_gpu(seen) && seen.facts.plan &&
      (seen.facts.source == facts::Source::kMachine || !seen.facts.plan->may_get_gpu_otherwise)) {
    verdicts.push_back(
        {"container-has-no-gpu",
         seen.facts.source == facts::Source::kMachine ? Stance::kCertain : Stance::kShows,
         {{"container " + seen.facts.plan->name + " asks for no GPU", "the pod's spec"}},
         Standing::kFault,
         {},
         {{"Add this to the container, and create the pod again:\nresources: {limits: {nvidia.com/gpu: 1}}"}}});
  }
  if (seen.has("pod-examined") && seen.facts.source != facts::Source::kMachine) judge_placement(seen, verdicts);
}

}  // namespace gpuwhy::diagnose
