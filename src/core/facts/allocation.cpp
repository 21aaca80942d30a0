#include "core/facts/allocation.h"

#include <array>

#include "core/base/strings.h"
#include "core/facts/visibility.h"

namespace gpuwhy::facts {
namespace {

Owner owner_if(bool is_users) { return is_users ? Owner::kUser : Owner::kOthers; }

std::optional<std::string> slurm_gpu_ids(const Facts& facts) {
  const auto step = facts.variable("SLURM_STEP_GPUS");
  return step ? step : facts.variable("SLURM_JOB_GPUS");
}

// The entry of CUDA_VISIBLE_DEVICES that shows this GPU.
std::optional<std::string> entry_of(const Facts& facts, const Gpu& gpu) {
  const auto entries = accepted_entries(facts.variable("CUDA_VISIBLE_DEVICES").value_or(""), {});
  if (!gpu.ordinal || static_cast<size_t>(*gpu.ordinal) >= entries.size()) return std::nullopt;
  return entries[*gpu.ordinal];
}

bool has_mig(const Facts& facts) {
  return std::ranges::any_of(facts.hardware.gpus, [](const Gpu& gpu) { return gpu.mig == true; });
}

// A device cgroup or a container's runtime keeps some of the machine's GPUs away, so it has chosen the others.
bool is_confined(const Facts& facts) {
  const auto open = std::ranges::count_if(
      facts.driver.device_nodes, [](const DeviceNode& node) { return node.is_gpu() && node.access == Access::kOpens; });
  const auto on_bus = std::ranges::count_if(facts.hardware.pci_devices, &PciDevice::is_bound);
  return open > 0 && open < on_bus;
}

// The user can change CUDA_VISIBLE_DEVICES, but not the value with which the job began.
Owner owner_by_first_list(const Facts& facts, const Gpu& gpu) {
  const auto first = facts.job.allocation ? facts.job.allocation->first_list : facts.variable("CUDA_VISIBLE_DEVICES");
  if (!first) return is_confined(facts) && !has_mig(facts) ? Owner::kUser : Owner::kUnknown;
  const auto given = accepted_entries(*first, {});
  const auto entry = entry_of(facts, gpu);
  // Two numbers are alike only within one order, and CUDA's need not be NVML's.
  const auto is_its_name = [&](const std::string& one) {
    return one == entry || ((!entry || !base::leading_int(*entry) || !base::leading_int(one)) && names_gpu(one, gpu));
  };
  return owner_if(std::ranges::any_of(given, is_its_name));
}

Owner owner_by_count(const Facts& facts, const Gpu& gpu, size_t count, const std::vector<std::string>& ids) {
  // Under a device cgroup only the job's GPUs exist, and they are numbered from 0.
  if (!has_mig(facts) && facts.hardware.gpus.size() <= count && (gpu.index || facts.probes.nvml->start.failed()))
    return Owner::kUser;
  // Slurm's ids count MIG instances, and shards have none. Then only the list that it set tells.
  if (ids.empty() || has_mig(facts)) return owner_by_first_list(facts, gpu);
  // Otherwise they are NVML's indices. CUDA may order the GPUs differently, and so show the job another's.
  const std::string number = std::to_string(gpu.number());
  return owner_if(base::includes(ids, gpu.index ? number : entry_of(facts, gpu).value_or(number)));
}

Owner owner_under_slurm(const Facts& facts, const Gpu& gpu) {
  if (slurm_names_gpus(facts)) {
    const auto ids = base::words(slurm_gpu_ids(facts).value_or(""), ",");
    const int on_node = base::leading_int(facts.variable("SLURM_GPUS_ON_NODE").value_or("")).value_or(0);
    return owner_by_count(facts, gpu, ids.empty() ? on_node : ids.size(), ids);
  }
  const Allocation told = facts.job.allocation.value_or(Allocation());
  if (told.gpus == 0) return Owner::kOthers;
  if (told.gpus) return owner_by_count(facts, gpu, *told.gpus, base::words(base::join_numbers(told.indices, " ")));
  return told.has_whole_node || (is_confined(facts) && !has_mig(facts)) ? Owner::kUser : Owner::kUnknown;
}

Owner owner_by_names(const Facts& facts, const Gpu& gpu, const std::vector<std::string>& names) {
  const auto is_its_name = [&](const std::string& name) { return names_gpu(name, gpu); };
  if (std::ranges::any_of(names, is_its_name)) return Owner::kUser;
  // A pod that is not privileged sees nothing else, and its numbers begin anew.
  if (base::leading_int(names.front())) return owner_if(facts.hardware.gpus.size() <= names.size());
  const bool can_compare =
      names.front().starts_with("MIG-") ? gpu.instance_uuid || gpu.mig == false : !gpu.uuid.empty();
  if (can_compare &&
      (facts.find_sign("privileged") != nullptr || facts.hardware.gpus.size() > names.size() || gpu.mig != true))
    return Owner::kOthers;
  return facts.find_sign("privileged") == nullptr ? Owner::kUser : Owner::kUnknown;
}

Owner owner_in_pod(const Facts& facts, const Gpu& gpu) {
  const std::string list = facts.variable("NVIDIA_VISIBLE_DEVICES").value_or("");
  if (list == "none") return Owner::kOthers;
  // The device plugin names a pod's GPUs here.
  if (const auto names = accepted_entries(list, {}); !names.empty()) return owner_by_names(facts, gpu, names);
  // An image's "all" stays when no GPU was asked for, and NVIDIA's runtime then mounts every one. GKE's plugin leaves
  // the variable alone, and does without that runtime.
  const bool has_all =
      list.ends_with("all") && !is_confined(facts) && !facts.probes.nvml->library.starts_with("/usr/local/nvidia/");
  const bool sees_others = has_all || (facts.find_sign("privileged") != nullptr && facts.hardware.gpus.size() > 1);
  return sees_others ? Owner::kUnknown : Owner::kUser;
}

Owner owner_by_scheduler(const Facts& facts, const Gpu& gpu) {
  if (facts.variable("SLURM_JOB_ID")) return owner_under_slurm(facts, gpu);
  if (facts.find_sign("other-scheduler") != nullptr) return owner_by_first_list(facts, gpu);
  return facts.find_sign("kubernetes") == nullptr ? Owner::kUser : owner_in_pod(facts, gpu);
}

}  // namespace

Owner owner_of(const Facts& facts, const Gpu& gpu) {
  if (facts.source != Source::kMachine || !facts.probes.nvml) return Owner::kUser;
  const Owner owner = owner_by_scheduler(facts, gpu);
  // An image or a script may come with a number, but only someone who has looked can have put a UUID there.
  const auto entry = entry_of(facts, gpu);
  return owner == Owner::kUnknown && entry && !base::leading_int(*entry) ? Owner::kUser : owner;
}

bool is_allocation_unknown(const Facts& facts) {
  const auto has = [&](Owner owner) {
    return std::ranges::any_of(facts.hardware.gpus, [&](const Gpu& gpu) { return owner_of(facts, gpu) == owner; });
  };
  return has(Owner::kUnknown) && !has(Owner::kUser);
}

bool is_scheduled(const Facts& facts) {
  return std::ranges::any_of(std::array{"slurm", "kubernetes", "other-scheduler"},
                             [&](const char* id) { return facts.find_sign(id) != nullptr; });
}

bool slurm_names_gpus(const Facts& facts) {
  return slurm_gpu_ids(facts) || base::leading_int(facts.variable("SLURM_GPUS_ON_NODE").value_or("")) > 0 ||
         facts.variable("SLURM_SHARDS_ON_NODE") || facts.variable("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
}

bool is_job_without_gpu(const Facts& facts) { return facts.job.allocation && facts.job.allocation->gpus == 0; }

}  // namespace gpuwhy::facts
