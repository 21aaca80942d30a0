// Would a container or a job be given a GPU, the driver's compute part, and room to share memory?
#include <fmt/format.h>

#include "diagnose/rules/planned.h"
#include "facts/text.h"
#include "facts/visibility.h"

namespace gpuwhy::diagnose {
namespace {

using facts::Plan;
using facts::PlanKind;

// The plan's first line, and after it this at the same depth. Empty if its key is there already.
std::string with_added(const Case& seen, const Plan& plan, const std::string& addition) {
  if (facts::includes(plan.keys, addition.substr(0, addition.find(':')))) return "";
  const std::string line = line_at(seen, plan.origin.source);
  const std::string indent(std::min(line.find_first_not_of(" -"), line.size()), ' ');
  // A key without a value has its block on the next lines.
  return facts::trim(line).ends_with(':')
             ? line.substr(0, indent.size()) + addition + "\n" + indent + line.substr(indent.size())
             : line + "\n" + indent + addition;
}

void request(const Case& seen, const Plan& plan, Verdicts& verdicts) {
  const bool is_named = std::ranges::any_of(seen.gpus(), [](const Gpu& gpu) { return gpu.origin.source == "--gpu"; });
  const bool is_job = plan.kind == PlanKind::kJob;
  const bool is_cpu_variant = !is_job && facts::includes(facts::words(plan.name, " -_"), "cpu");
  if (plan.gpus != 0 || !(plan.gpu_hint || (is_job && is_named)) || is_cpu_variant) return;
  const char* asking =
      is_job                        ? "#SBATCH --gres=gpu:1"
      : plan.kind == PlanKind::kPod ? "resources: {limits: {nvidia.com/gpu: 1}}"
      : facts::includes(plan.keys, "deploy")
          ? "gpus: all"
          : "deploy: {resources: {reservations: {devices: [{driver: nvidia, count: all, capabilities: [gpu]}]}}}";
  std::vector<Evidence> evidence = {
      {(plan.kind == PlanKind::kPod ? "container " : "") + plan.name + " asks for no GPU", plan.origin.source}};
  if (plan.gpu_hint) evidence.push_back({plan.gpu_hint->subject, plan.gpu_hint->origin.source});
  object(seen, verdicts, is_job ? "job-has-no-gpu" : "container-has-no-gpu", !plan.may_get_gpu_otherwise, evidence,
         {is_job ? "Ask for a GPU here, or on sbatch's command line." : fmt::format("Ask for a GPU, with {}", asking),
          with_added(seen, plan, asking)});
}

void capabilities(const Case& seen, const Plan& plan, Verdicts& verdicts) {
  const auto variable = seen.variable("NVIDIA_DRIVER_CAPABILITIES");
  // Compose's list beats the variable.
  const std::string list = plan.capabilities ? plan.capabilities->subject : variable ? variable->value : "";
  if (list.empty() || facts::contains_any(list, {"all", "compute"}) || plan.kind == PlanKind::kJob) return;
  const std::string source = plan.capabilities ? plan.capabilities->origin.source : variable->origin.source;
  const std::string first = facts::words(list, ", ").empty() ? list : facts::words(list, ", ").front();
  const std::string line = line_at(seen, source);
  // One that only draws or encodes needs no CUDA.
  const bool uses_cuda = !seen.facts.frameworks.empty() || (plan.image && plan.image->cuda) || list == "utility";
  object(seen, verdicts, "container-capability-missing", uses_cuda,
         {{"the capabilities are " + list + ", without compute, so libcuda is not mounted", source}},
         {"Add compute.", plan.capabilities && !facts::contains(line, "[")
                              ? line + "\n" + line.substr(0, line.find('-') + 1) + " compute"
                              : with_replaced(line, first, "compute," + first)});
}

void hidden(const Case& seen, const Plan& plan, Verdicts& verdicts) {
  const auto list = seen.variable("CUDA_VISIBLE_DEVICES");
  if (!seen.facts.is_planned || !list || !plan.wants_gpu || plan.gpus == 0 ||
      !facts::accepted_entries(list->value, {}).empty() || facts::contains(list->value, "$"))
    return;
  object(seen, verdicts, "visible-devices-hides-gpu", false,
         {{"CUDA_VISIBLE_DEVICES=" + facts::shell_word(list->value) + " names no GPU, so CUDA sees none",
           list->origin.source}},
         {"Remove it, or give indices such as 0,1."});
}

void shared_memory(const Case& seen, const Plan& plan, Verdicts& verdicts) {
  constexpr int kEnoughMib = 256;
  const bool is_gpu_work = plan.gpus != 0 || plan.gpu_hint;
  if (!plan.shared_memory_mib || *plan.shared_memory_mib >= kEnoughMib || !is_gpu_work ||
      (!plan.needs_shared_memory && plan.gpus.value_or(0) < 2))
    return;
  const Evidence size{fmt::format("/dev/shm has {} MiB", *plan.shared_memory_mib), plan.origin.source};
  const Evidence need =
      plan.needs_shared_memory
          ? Evidence{plan.needs_shared_memory->subject, plan.needs_shared_memory->origin.source}
          : Evidence{fmt::format("NCCL passes data between its {} GPUs through it", plan.gpus.value_or(0)),
                     "inference"};
  const std::string line = line_at(seen, need.source);
  if (need.text.starts_with("shm_size is")) {
    object(seen, verdicts, "shared-memory-too-small", false, {need},
           {"Give it more.", line.substr(0, line.find(':')) + ": 8gb"});
  } else if (plan.kind == PlanKind::kPod) {
    object(seen, verdicts, "shared-memory-too-small", false, {size, need},
           {"Add {name: shm, emptyDir: {medium: Memory}} to the pod's volumes, and mount it at /dev/shm.",
            with_added(seen, plan, "volumeMounts: [{name: shm, mountPath: /dev/shm}]")});
  } else {
    object(seen, verdicts, "shared-memory-too-small", false, {size, need},
           {"Give it more.", with_added(seen, plan, "shm_size: 8gb")});
  }
}

}  // namespace

void judge_planned_access(const Case& seen, Verdicts& verdicts) {
  if (!seen.facts.plan || seen.facts.live) return;
  for (const auto judge : {request, capabilities, hidden, shared_memory}) judge(seen, *seen.facts.plan, verdicts);
}

}  // namespace gpuwhy::diagnose
