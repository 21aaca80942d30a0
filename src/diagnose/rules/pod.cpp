// What a real pod's spec and its cluster add to what was seen inside it.
#include "diagnose/verdict.h"

namespace gpuwhy::diagnose {

bool was_given_no_gpu(const Case& seen) {
  const auto& plan = seen.facts.plan;
  return seen.has("pod-examined") && plan && plan->gpus == 0 &&
         !seen.has_any({"cuda-works", "nodes-listed", "smi-works"});
}

void judge_pod(const Case& seen, Verdicts& verdicts) {
  const auto cite = [&](const char* id) { return Evidence{seen.sign(id)->text, seen.sign(id)->origin.source}; };
  if (was_given_no_gpu(seen) && seen.facts.plan && (seen.facts.live || !seen.facts.plan->may_get_gpu_otherwise)) {
    verdicts.push_back(
        {"container-has-no-gpu",
         seen.facts.live ? Stance::kCertain : Stance::kShows,
         {{"container " + seen.facts.plan->name + " asks for no GPU", "the pod's spec"}},
         Standing::kFault,
         {},
         {{"Add this to the container, and create the pod again:\nresources: {limits: {nvidia.com/gpu: 1}}"}}});
  }
  if (!seen.has("pod-examined") || !seen.has("gpu-not-schedulable")) return;
  if (seen.has("node-offers-gpus")) {
    likely_fault(verdicts, "gpus-all-allocated", {cite("node-offers-gpus")});
    rule_out(verdicts, {"device-plugin-not-ready"});
  } else if (seen.has("no-node-offers-gpus")) {
    likely_fault(verdicts, "device-plugin-not-ready", {cite("no-node-offers-gpus")});
  } else {
    // The scheduler says the same whether the GPUs are taken or were never offered.
    verdicts.push_back({"gpus-all-allocated", Stance::kFavours});
    rule_out(verdicts, {"device-plugin-not-ready"}, Stance::kDoubts);
  }
}

}  // namespace gpuwhy::diagnose
