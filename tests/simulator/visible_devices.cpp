#include "simulator/visible_devices.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "simulator/split.h"

namespace gpuwhy::simulator {
namespace {

using Gpus = std::vector<const Gpu*>;

Gpus in_device_order() {
  Gpus gpus;
  for (const Gpu& gpu : scenario().gpus) {
    // In MIG mode CUDA sees only instances.
    if (gpu.mig_instances != 0U) gpus.push_back(&gpu);
  }
  const char* order = std::getenv("CUDA_DEVICE_ORDER");
  if (order == nullptr || std::string_view(order) != "PCI_BUS_ID") {
    // The default is fastest first; the newer architecture stands for the faster GPU.
    std::ranges::stable_sort(gpus, [](const Gpu* a, const Gpu* b) { return a->sm > b->sm; });
  }
  return gpus;
}

const Gpu* by_index(const Gpus& gpus, const std::string& entry) {
  char* end = nullptr;
  const long index = std::strtol(entry.c_str(), &end, 10);
  return end != entry.c_str() && index >= 0 && index < std::ssize(gpus) ? gpus[index] : nullptr;
}

const Gpu* by_uuid(const Gpus& gpus, const std::string& prefix) {
  const auto matches = [&](const Gpu* gpu) { return gpu->uuid.starts_with(prefix); };
  return std::ranges::count_if(gpus, matches) == 1 ? *std::ranges::find_if(gpus, matches) : nullptr;
}

// The instance's own UUID, or MIG-<GPU's UUID>/<GPU instance>/<compute instance>
const Gpu* by_mig_name(const Gpus& gpus, const std::string& name) {
  const auto has_instance = [&](const Gpu* one) {
    return one->mig_instances && one->instance_uuid(one->instance) == name;
  };
  if (const auto found = std::ranges::find_if(gpus, has_instance); found != gpus.end()) return *found;
  const std::vector<std::string> parts = split(name.substr(4), '/');
  const Gpu* gpu = parts.size() == 3 ? by_uuid(gpus, parts[0]) : nullptr;
  return gpu != nullptr && std::strtoul(parts[1].c_str(), nullptr, 10) < gpu->mig_instances.value_or(0) ? gpu : nullptr;
}

// The first entry decides which form all entries must have.
const Gpu* named_by(const Gpus& gpus, const std::string& entry, std::string_view list) {
  if (list.starts_with("GPU-")) return entry.starts_with("GPU-") ? by_uuid(gpus, entry) : nullptr;
  if (list.starts_with("MIG-")) return entry.starts_with("MIG-") ? by_mig_name(gpus, entry) : nullptr;
  return by_index(gpus, entry);
}

}  // namespace

Gpus visible_devices() {
  Gpus all = in_device_order();
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return all;
  Gpus chosen;
  for (const std::string& entry : split(list, ',')) {
    const Gpu* gpu = named_by(all, entry, list);
    if (gpu == nullptr) break;
    if (std::ranges::find(chosen, gpu) != chosen.end()) return {};
    chosen.push_back(gpu);
  }
  return chosen;
}

}  // namespace gpuwhy::simulator
