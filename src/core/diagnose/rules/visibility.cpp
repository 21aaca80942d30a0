// These rules ask which GPUs the environment and the scheduler leave to the program.
#include "core/facts/visibility.h"

#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/diagnose/case/describe.h"
#include "core/diagnose/rules/rules.h"

namespace gpuwhy::diagnose {
namespace {

// A text may show only some of the GPUs, so its list counts only if a tool numbered them from 0.
std::vector<Gpu> complete_list(const Situation& seen) {
  std::vector<Gpu> listed;
  std::ranges::copy_if(seen.gpus(), std::back_inserter(listed), [](const Gpu& gpu) { return gpu.index.has_value(); });
  if (std::ranges::none_of(listed, [](const Gpu& gpu) { return gpu.index == 0; })) return {};
  return listed;
}

void hidden_by_list(const Situation& seen, const facts::Resolved<std::string>& list, const std::vector<Gpu>& gpus,
                    Verdicts& verdicts) {
  const Evidence shown{fmt::format("CUDA_VISIBLE_DEVICES={}", base::shell_word(list.value)), list.origin.source};
  const auto accepted = facts::accepted_entries(list.value, gpus);
  if (accepted.empty()) {
    const bool malformed = facts::accepted_entries(list.value, {}).empty();
    const Evidence why{malformed ? "the driver takes no GPU from that value"
                                 : fmt::format("there are {} GPU(s), numbered from 0", gpus.size()),
                       "inference"};
    const bool agrees = seen.has("smi-works") && seen.cuda_error_is({100, 101});
    const auto given = seen.facts.job.allocation ? seen.facts.job.allocation->first_list : std::nullopt;
    if (seen.has("other-scheduler") && facts::accepted_entries(given.value_or(""), {}).empty()) {
      likely_fault(verdicts, "job-has-no-gpu", {shown, {"that is how this scheduler gives a job no GPU", "inference"}});
      return;
    }
    verdicts.push_back({"visible-devices-hides-gpu",
                        agrees ? Stance::kCertain : Stance::kShows,
                        {shown, why},
                        agrees ? Standing::kFault : Standing::kFaultIfItExplains});
  } else if (accepted.front() == "0" || (!gpus.empty() && !accepted.front().starts_with("MIG-"))) {
    rule_out(verdicts, {"visible-devices-hides-gpu"}, Stance::kDoubts);
  } else if (seen.has("no-device") || seen.has("one-gpu")) {
    verdicts.push_back({"visible-devices-hides-gpu",
                        Stance::kSupports,
                        {shown, {"that names a GPU which may not exist here", "inference"}}});
  } else {
    verdicts.push_back({"visible-devices-hides-gpu", Stance::kFavours, {shown}});
  }
}

void list_on_machine(const Situation& seen, Verdicts& verdicts) {
  const auto list = seen.variable("CUDA_VISIBLE_DEVICES");
  if (!list) return rule_out(verdicts, {"visible-devices-hides-gpu"});
  const auto gpus = complete_list(seen);
  // Where NVML lists no GPU, there is none to hide.
  if (seen.has("smi-works") || !facts::accepted_entries(list->value, gpus).empty())
    hidden_by_list(seen, *list, gpus, verdicts);
}

void list_in_text(const Situation& seen, Verdicts& verdicts) {
  const auto list = seen.variable("CUDA_VISIBLE_DEVICES");
  if (!list) return;
  auto gpus = complete_list(seen);
  for (Gpu& gpu : gpus) gpu.uuid.clear();  // posts blank them
  hidden_by_list(seen, *list, gpus, verdicts);
}

void hidden_by_runtime(const Situation& seen, Verdicts& verdicts) {
  const auto list = seen.variable("NVIDIA_VISIBLE_DEVICES");
  // With CDI, a container that has its GPU shows "void".
  if (!list || seen.has("smi-works-inside") || !base::is_one_of(list->value, {"", "none", "void"})) return;
  verdicts.push_back({"visible-devices-hides-gpu",
                      Stance::kSupports,
                      {{"NVIDIA_VISIBLE_DEVICES=" + list->value, list->origin.source}}});
}

void slurm_job(const Situation& seen, Verdicts& verdicts) {
  const facts::Allocation told = seen.facts.job.allocation.value_or(facts::Allocation());
  const bool is_reachable = !seen.cuda_failed_to_start();
  // A program that could reach a GPU did not fail for want of one.
  if (facts::slurm_names_gpus(seen.facts) || told.gpus > 0 ||
      (is_reachable && (seen.facts.job.program || !told.gpus))) {
    rule_out(verdicts, {"job-has-no-gpu"});
  } else if (told.gpus == 0) {
    verdicts.push_back({"job-has-no-gpu",
                        is_reachable ? Stance::kShows : Stance::kCertain,
                        {{"Slurm hands out this node's GPUs, and gave this job none", "scontrol"}},
                        Standing::kFault});
    if (is_reachable)
      verdicts.back().evidence.push_back({"the node's GPUs are reachable, but they are not this job's", "probe"});
  } else {
    // Without Slurm's word, only a job that is kept from every GPU is taken to have none.
    const auto is_open = [](const facts::DeviceNode& node) {
      return node.is_gpu() && node.access == facts::Access::kOpens;
    };
    const bool is_kept_out = !seen.has("smi-works") && std::ranges::none_of(seen.facts.driver.device_nodes, is_open) &&
                             (!seen.has("gpu-on-bus") || seen.has("module-loaded"));
    if (!is_kept_out && !(told.first_list && facts::accepted_entries(*told.first_list, {}).empty())) return;
    verdicts.push_back(
        {"job-has-no-gpu",
         is_kept_out ? Stance::kCertain : Stance::kShows,
         {{"this Slurm job has neither SLURM_JOB_GPUS nor SLURM_STEP_GPUS, and sees no GPU", "environment"}},
         Standing::kFault});
  }
}

void allocation(const Situation& seen, Verdicts& verdicts) {
  if (seen.facts.variable("SLURM_JOB_ID")) slurm_job(seen, verdicts);
  if (facts::is_job_without_gpu(seen.facts)) return;
  const auto visible = seen.visible_gpus();
  if (seen.cuda_failed_to_start() || visible.empty() ||
      facts::owner_of(seen.facts, *visible.front()) != facts::Owner::kOthers)
    return;
  Verdict verdict{
      "visible-devices-hides-gpu",
      Stance::kShows,
      {{fmt::format("the first visible GPU, {}, was not given to this job", visible.front()->number()), "environment"}},
      seen.has("cuda-works") ? Standing::kWarning : Standing::kFault};
  if (const auto change = facts::showing_allocation(seen.facts)) verdict.action = action::ChangeEnvironment{*change};
  verdicts.push_back(std::move(verdict));
}

}  // namespace

Rules visibility_rules() {
  return {
      {list_on_machine, {kMachine}}, {list_in_text, {kText}}, {hidden_by_runtime, {kText}}, {allocation, {kMachine}}};
}

}  // namespace gpuwhy::diagnose
