#include "facts/visibility.h"

#include <array>
#include <set>

#include "facts/text.h"

namespace gpuwhy::facts {
namespace {

std::optional<std::string> slurm_gpu_ids(const Facts& facts) {
  const auto step = facts.variable("SLURM_STEP_GPUS");
  return step ? step : facts.variable("SLURM_JOB_GPUS");
}

// Then CUDA's default order, the fastest first, need not be nvidia-smi's.
bool gpus_differ(const Facts& facts) {
  std::set<std::string> names;
  for (const Gpu& gpu : facts.gpus) {
    if (gpu.index || gpu.ordinal) names.insert(gpu.name);
  }
  return names.size() > 1;
}

bool slurm_allocated(const Facts& facts, const Gpu& gpu) {
  if (is_job_without_gpu(facts)) return false;
  const auto list = slurm_gpu_ids(facts);
  const auto ids = words(list.value_or(""), ",");
  const auto entries = accepted_entries(facts.variable("CUDA_VISIBLE_DEVICES").value_or(""), {});
  const size_t count = list ? ids.size() : leading_int(facts.variable("SLURM_GPUS_ON_NODE").value_or("")).value_or(0);
  const bool has_mig = std::ranges::any_of(facts.gpus, [](const Gpu& other) { return other.mig == true; });
  // Under a device cgroup only the job's GPUs exist, and they are numbered from 0.
  if (!has_mig && facts.gpus.size() <= count && (gpu.index || facts.nvml->start.failed())) return true;
  const bool is_listed = gpu.ordinal && static_cast<size_t>(*gpu.ordinal) < entries.size();
  // Slurm's ids count MIG instances, and shards have none. Then only the list that it set tells.
  if (!list || has_mig) return is_listed;
  // Otherwise they are NVML's indices. CUDA may order the GPUs differently, and so show the job another's.
  return includes(ids, gpu.index || !is_listed ? std::to_string(gpu.number()) : entries[*gpu.ordinal]);
}

// The device plugin names a pod's GPUs; a privileged pod sees the node's others too.
bool pod_allocated(const Facts& facts, const Gpu& gpu) {
  const std::string list = facts.variable("NVIDIA_VISIBLE_DEVICES").value_or("");
  if (list == "none") return false;
  if (list.starts_with("MIG-")) return gpu.mig != false;
  const auto entries = words(list, ",");
  const bool by_uuid = list.starts_with("GPU-") && !gpu.uuid.empty();
  const bool by_index = leading_int(list) && facts.gpus.size() > entries.size();
  if (!by_uuid && !by_index) return true;
  return std::ranges::any_of(entries, [&](const std::string& entry) { return names_gpu(entry, gpu); });
}

}  // namespace

bool names_gpu(const std::string& entry, const Gpu& gpu) {
  return entry.starts_with("GPU-") ? gpu.uuid.starts_with(entry) : leading_int(entry) == gpu.number();
}

std::vector<std::string> accepted_entries(std::string_view value, const std::vector<Gpu>& gpus) {
  const bool uuids_known = std::ranges::any_of(gpus, [](const Gpu& gpu) { return !gpu.uuid.empty(); });
  std::vector<std::string> accepted;
  for (const std::string& piece : split(value, ',')) {
    std::string entry(trim(piece));
    if (entry.starts_with("GPU-")) {
      const auto named = std::ranges::count_if(gpus, [&](const Gpu& gpu) { return names_gpu(entry, gpu); });
      if (uuids_known && named != 1) break;
    } else if (!entry.starts_with("MIG-")) {
      const auto index = leading_int(entry);
      if (!index || *index < 0 || (!gpus.empty() && static_cast<size_t>(*index) >= gpus.size())) break;
      entry = std::to_string(*index);
    }
    if (includes(accepted, entry)) return {};
    accepted.push_back(entry);
  }
  return accepted;
}

bool is_scheduled(const Facts& facts) {
  return std::ranges::any_of(std::array{"slurm", "kubernetes", "other-scheduler"},
                             [&](const char* id) { return facts.find_sign(id) != nullptr; });
}

bool is_job_without_gpu(const Facts& facts) {
  if (!facts.live || !facts.variable("SLURM_JOB_ID")) return false;
  return !slurm_gpu_ids(facts) && leading_int(facts.variable("SLURM_GPUS_ON_NODE").value_or("0")).value_or(0) == 0 &&
         !facts.variable("SLURM_SHARDS_ON_NODE") && !facts.variable("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
}

bool is_allocation_unknown(const Facts& facts) {
  const bool is_named = !accepted_entries(facts.variable("NVIDIA_VISIBLE_DEVICES").value_or(""), {}).empty() ||
                        facts.variable("CUDA_VISIBLE_DEVICES");
  return facts.find_sign("privileged") != nullptr && facts.gpus.size() > 1 && !is_named;
}

bool is_allocated(const Facts& facts, const Gpu& gpu) {
  if (!facts.live || !facts.nvml) return true;
  if (is_allocation_unknown(facts)) return false;
  if (facts.variable("SLURM_JOB_ID")) return slurm_allocated(facts, gpu);
  return facts.find_sign("kubernetes") == nullptr || pod_allocated(facts, gpu);
}

Change selecting(const Facts& facts, const Gpu& gpu) {
  const auto entries = accepted_entries(facts.variable("CUDA_VISIBLE_DEVICES").value_or(""), {});
  const bool by_uuid = !entries.empty() && !leading_int(entries.front()) && !gpu.uuid.empty();
  Change change{{{"CUDA_VISIBLE_DEVICES", by_uuid ? gpu.uuid : std::to_string(gpu.number())}}};
  if (!by_uuid && gpus_differ(facts)) change.variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  return change;
}

std::optional<Change> showing_allocation(const Facts& facts) {
  std::vector<std::string> own;
  for (Gpu gpu : facts.gpus) {
    gpu.ordinal.reset();
    if (gpu.index && is_allocated(facts, gpu)) own.push_back(std::to_string(*gpu.index));
  }
  if ((is_scheduled(facts) && own.empty()) || facts.find_sign("other-scheduler") != nullptr) return std::nullopt;
  Facts without_list = facts;
  without_list.environment.erase("CUDA_VISIBLE_DEVICES");
  if (is_allocation_unknown(without_list)) return std::nullopt;
  if (!is_scheduled(facts) || own.size() == facts.gpus.size()) return Change{{{"CUDA_VISIBLE_DEVICES", std::nullopt}}};
  Change change{{{"CUDA_VISIBLE_DEVICES", join(own, ",")}}};
  if (gpus_differ(facts)) change.variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  return change;
}

bool is_sharing_hook(std::string_view library) {
  const std::string name = lower(file_name(library));
  const auto names_vendor = [](const std::string& word) {
    return is_one_of(word, {"hami", "libhami", "runai", "librunai"});
  };
  return starts_with_any(name, {"libvgpu", "libcuda-control", "libgemhook", "libnvshare"}) ||
         std::ranges::any_of(words(name, ".-_"), names_vendor);
}

}  // namespace gpuwhy::facts
