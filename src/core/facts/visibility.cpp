#include "core/facts/visibility.h"

#include <set>

#include "core/base/strings.h"

namespace gpuwhy::facts {
namespace {

// Then CUDA's default order, the fastest first, need not be nvidia-smi's.
bool gpus_differ(const Facts& facts) {
  std::set<std::string> names;
  for (const Gpu& gpu : facts.hardware.gpus) {
    if (gpu.index || gpu.ordinal) names.insert(gpu.name);
  }
  return names.size() > 1;
}

}  // namespace

bool names_gpu(const std::string& entry, const Gpu& gpu) {
  // Old drivers name an instance MIG-<its GPU's UUID>/<number>/<number>.
  if (entry.starts_with("MIG-"))
    return entry == gpu.instance_uuid || (!gpu.uuid.empty() && entry.starts_with("MIG-" + gpu.uuid + "/"));
  return entry.starts_with("GPU-") ? gpu.uuid.starts_with(entry) : base::leading_int(entry) == gpu.number();
}

std::vector<std::string> accepted_entries(std::string_view value, const std::vector<Gpu>& gpus) {
  const bool uuids_known = std::ranges::any_of(gpus, [](const Gpu& gpu) { return !gpu.uuid.empty(); });
  std::vector<std::string> accepted;
  for (const std::string& piece : base::split(value, ',')) {
    std::string entry(base::trim(piece));
    if (entry.starts_with("GPU-")) {
      const auto named = std::ranges::count_if(gpus, [&](const Gpu& gpu) { return names_gpu(entry, gpu); });
      if (uuids_known && named != 1) break;
    } else if (!entry.starts_with("MIG-")) {
      const auto index = base::leading_int(entry);
      if (!index || *index < 0 || (!gpus.empty() && static_cast<size_t>(*index) >= gpus.size())) break;
      entry = std::to_string(*index);
    }
    if (base::includes(accepted, entry)) return {};
    accepted.push_back(entry);
  }
  return accepted;
}

Change selecting(const Facts& facts, const Gpu& gpu) {
  const auto entries = accepted_entries(facts.variable("CUDA_VISIBLE_DEVICES").value_or(""), {});
  const bool by_uuid = !entries.empty() && !base::leading_int(entries.front()) && !gpu.uuid.empty();
  Change change{{{"CUDA_VISIBLE_DEVICES", by_uuid ? gpu.uuid : std::to_string(gpu.number())}}};
  if (!by_uuid && gpus_differ(facts)) change.variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  return change;
}

std::optional<Change> showing_allocation(const Facts& facts) {
  const auto given = facts.job.allocation ? facts.job.allocation->first_list : std::nullopt;
  if (facts.find_sign("other-scheduler") != nullptr && !accepted_entries(given.value_or(""), {}).empty())
    return Change{{{"CUDA_VISIBLE_DEVICES", given}}};
  std::vector<std::string> own;
  for (Gpu gpu : facts.hardware.gpus) {
    gpu.ordinal.reset();
    if (gpu.index && is_allocated(facts, gpu) && !base::includes(own, std::to_string(*gpu.index)))
      own.push_back(std::to_string(*gpu.index));
  }
  if ((is_scheduled(facts) && own.empty()) || facts.find_sign("other-scheduler") != nullptr) return std::nullopt;
  if (!is_scheduled(facts) || own.size() == facts.hardware.gpus.size())
    return Change{{{"CUDA_VISIBLE_DEVICES", std::nullopt}}};
  Change change{{{"CUDA_VISIBLE_DEVICES", base::join(own, ",")}}};
  if (gpus_differ(facts)) change.variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  return change;
}

bool is_sharing_hook(std::string_view library) {
  const std::string name = base::lower(base::file_name(library));
  const auto names_vendor = [](const std::string& word) {
    return base::is_one_of(word, {"hami", "libhami", "runai", "librunai"});
  };
  return base::starts_with_any(name, {"libvgpu", "libcuda-control", "libgemhook", "libnvshare"}) ||
         std::ranges::any_of(base::words(name, ".-_"), names_vendor);
}

}  // namespace gpuwhy::facts
