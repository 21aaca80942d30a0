// Would a container or a job be given a GPU, the driver's compute part, and room to share memory?
#include <fmt/format.h>

#include "core/base/pattern.h"
#include "core/base/strings.h"
#include "core/diagnose/rules/planned.h"
#include "core/facts/visibility.h"

namespace gpuwhy::diagnose {
namespace {

using facts::Plan;
using facts::PlanKind;

// The plan's first line, and beside it this at the same depth. Empty if its key is there already.
std::string with_added(const Situation& seen, const Plan& plan, const std::string& addition) {
  // Not JSON, a mapping in braces, or a line with an anchor.
  static const base::Regex block_key(R"(^ *(?:- +)?(?:<<: |[\w.-]+:(?:$|\s+(?:$|[^&*{\s]))))");
  static const base::Regex whole_value(R"(: +(?:[\w./-][^\s]*|"[^"]*"|'[^']*')\s*(?:#.*)?$)");
  const std::string line = advice::line_at(seen, plan.origin.source);
  if (plan.kind == PlanKind::kJob) return line + "\n" + addition;
  if (base::includes(plan.keys, addition.substr(0, addition.find(':'))) || !block_key.matches(line) ||
      (base::trim(line).ends_with(',') && !base::contains(line, "[")))
    return "";
  const std::string indent(line.find_first_not_of(" -"), ' ');
  // Any other value may go on in the next lines.
  return whole_value.matches(line)
             ? line + "\n" + indent + addition
             : line.substr(0, indent.size()) + addition + "\n" + indent + line.substr(indent.size());
}

std::string way_to_ask(const Plan& plan) {
  // A second --gres would take the place of the first.
  if (plan.kind == PlanKind::kJob)
    return base::includes(plan.keys, "gres") ? "#SBATCH --gpus-per-node=1" : "#SBATCH --gres=gpu:1";
  if (plan.kind == PlanKind::kPod)
    return plan.unused_claim.empty() ? "resources: {limits: {nvidia.com/gpu: 1}}"
                                     : "resources: {claims: [{name: " + plan.unused_claim + "}]}";
  return base::includes(plan.keys, "deploy")
             ? "gpus: all"
             : "deploy: {resources: {reservations: {devices: [{driver: nvidia, count: all, capabilities: [gpu]}]}}}";
}

void refused_request(const Situation& seen, const Plan& plan, Verdicts& verdicts) {
  if (!plan.refused_request) return;
  // An operator may mend the template of a kind of its own.
  object(seen, verdicts, "container-has-no-gpu", plan.refused_request->detail.empty(),
         {{"container " + plan.name + " " + plan.refused_request->subject, plan.refused_request->origin.source},
          {"Kubernetes refuses such a pod", "inference"}},
         {"Put a whole number of GPUs under limits, and under requests the same or nothing.", plan.mended_request});
}

void request(const Situation& seen, const Plan& plan, Verdicts& verdicts) {
  const bool is_named = std::ranges::any_of(seen.gpus(), [](const Gpu& gpu) { return gpu.origin.source == "--gpu"; });
  const bool is_job = plan.kind == PlanKind::kJob;
  const bool is_cpu_variant = !is_job && base::includes(base::words(plan.name, " -_"), "cpu");
  if (plan.gpus != 0 || !(plan.gpu_hint || (is_job && is_named && !plan.is_told_to_use_cpu)) || is_cpu_variant) return;
  const std::string asking = way_to_ask(plan);
  std::vector<Evidence> evidence = {
      {(plan.kind == PlanKind::kPod ? "container " : "") + plan.name + " asks for no GPU", plan.origin.source}};
  if (plan.gpu_hint) evidence.push_back({plan.gpu_hint->subject, plan.gpu_hint->origin.source});
  object(seen, verdicts, is_job ? "job-has-no-gpu" : "container-has-no-gpu", !plan.may_get_gpu_otherwise, evidence,
         {is_job ? "Ask for a GPU here, or on sbatch's command line." : fmt::format("Ask for a GPU, with {}", asking),
          with_added(seen, plan, asking)});
}

// Of Compose's list, at the line where that starts.
std::string with_compute_listed(const std::string& line) {
  const size_t key = line.find("capabilities");
  if (const size_t bracket = line.find('[', key == std::string::npos ? 0 : key); bracket != std::string::npos)
    return std::string(line).insert(bracket + 1, base::contains(line, "\"") ? "\"compute\", " : "compute, ");
  return base::trim(line).starts_with("- ") ? line + "\n" + line.substr(0, line.find('-')) + "- compute" : "";
}

std::string with_compute_set(std::string line, const std::string& list) {
  const size_t name = line.find("NVIDIA_DRIVER_CAPABILITIES");
  const size_t at = line.find(list, name == std::string::npos ? 0 : name);
  if (at == std::string::npos) return "";
  // Between YAML's brackets a comma ends a value that has no quotes.
  const bool is_bare_in_brackets = line.find_first_of("[{") < at && line.find_first_of("\"'") > at;
  return is_bare_in_brackets ? "" : line.insert(at, "compute,");
}

void capabilities(const Situation& seen, const Plan& plan, Verdicts& verdicts) {
  const auto variable = seen.variable("NVIDIA_DRIVER_CAPABILITIES");
  // Compose's list beats the variable.
  const std::string list = plan.capabilities ? plan.capabilities->subject : variable ? variable->value : "";
  if (list.empty() || base::contains_any(list, {"all", "compute"}) || plan.kind == PlanKind::kJob ||
      (plan.uses_cdi && !plan.capabilities))
    return;
  const std::string source = plan.capabilities ? plan.capabilities->origin.source : variable->origin.source;
  const std::string line = advice::line_at(seen, source);
  // One that only draws or encodes needs no CUDA.
  const bool uses_cuda =
      !seen.facts.software.frameworks.empty() || (plan.image && plan.image->cuda) || list == "utility";
  object(seen, verdicts, "container-capability-missing", uses_cuda,
         {{"the capabilities are " + list + ", without compute, so libcuda is not mounted", source}},
         {"Add compute.", plan.capabilities ? with_compute_listed(line) : with_compute_set(line, list)});
}

void hidden(const Situation& seen, const Plan& plan, Verdicts& verdicts) {
  const auto list = seen.variable("CUDA_VISIBLE_DEVICES");
  if (seen.facts.source != facts::Source::kPlan || !list || !plan.wants_gpu || plan.gpus == 0 ||
      !facts::accepted_entries(list->value, {}).empty() || base::contains(list->value, "$"))
    return;
  object(seen, verdicts, "visible-devices-hides-gpu", false,
         {{"CUDA_VISIBLE_DEVICES=" + base::shell_word(list->value) + " names no GPU, so CUDA sees none",
           list->origin.source}},
         {"Remove it, or give indices such as 0,1."});
}

void shared_memory(const Situation& seen, const Plan& plan, Verdicts& verdicts) {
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
  const std::string line = advice::line_at(seen, need.source);
  if (need.text.starts_with("shm_size is")) {
    object(seen, verdicts, "shared-memory-too-small", false, {need},
           {"Give it more.",
            advice::with_replaced(line, need.text.substr(need.text.rfind(' ') + 1), "8gb", line.find("shm_size"))});
  } else if (plan.kind == PlanKind::kPod) {
    // That takes two lines, and Kubernetes refuses the mount without the volume.
    object(seen, verdicts, "shared-memory-too-small", false, {size, need},
           {"Add {name: shm, emptyDir: {medium: Memory}} to the pod's volumes, and mount it at /dev/shm."});
  } else {
    object(seen, verdicts, "shared-memory-too-small", false, {size, need},
           {"Give it more.", with_added(seen, plan, "shm_size: 8gb")});
  }
}

}  // namespace

void judge_planned_access(const Situation& seen, Verdicts& verdicts) {
  if (!seen.facts.plan || seen.facts.source == facts::Source::kMachine) return;
  for (const auto judge : {request, refused_request, capabilities, hidden, shared_memory})
    judge(seen, *seen.facts.plan, verdicts);
}

}  // namespace gpuwhy::diagnose
