#include "host/fleet/containers.h"

#include "core/base/strings.h"
#include "core/knowledge/hardware.h"
#include "host/fleet/gpu_nodes.h"

namespace gpuwhy::fleet {
namespace {

using Requests = std::map<std::string, int>;

// It starts among the init containers, and runs until the others have ended.
bool is_sidecar(const Json& init_container) { return text_at(init_container, {"restartPolicy"}) == "Always"; }

Requests requests_of(const Json& container) {
  Requests requests;
  for (const char* kind : {"requests", "limits"}) {
    for (const auto& [resource, amount] : at(container, {"resources", kind}).items()) {
      if (knowledge::is_gpu_resource(resource) && amount_at(amount, {}) > 0) requests[resource] = amount_at(amount, {});
    }
  }
  return requests;
}

// A claim may as well be for a network card, and only its names tell.
enum class GpuDemand { kNone, kSomeClaim, kGpu };

GpuDemand demand_of(const Json& pod, const Json& container) {
  if (!requests_of(container).empty()) return GpuDemand::kGpu;
  const std::string sharer = text_at(pod, {"metadata", "annotations", "gpu-fraction-container-name"});
  if (has_gpu_fraction(pod) && sharer == text_at(container, {"name"})) return GpuDemand::kGpu;
  GpuDemand demand = GpuDemand::kNone;
  for (const Json& claim : list_at(container, {"resources", "claims"})) {
    const Json& source = entry_with(list_at(pod, {"spec", "resourceClaims"}), "name", text_at(claim, {"name"}));
    const std::string names = text_at(claim, {"name"}) + " " + text_at(source, {"resourceClaimName"}) + " " +
                              text_at(source, {"resourceClaimTemplateName"});
    demand =
        std::max(demand, base::contains_any(names, {"gpu", "mig", "cuda"}) ? GpuDemand::kGpu : GpuDemand::kSomeClaim);
  }
  return demand;
}

bool has_failed(const Json& pod, const Json& container) {
  return amount_at(ending_of(status_of(pod, text_at(container, {"name"}))), {"exitCode"}) != 0;
}

const Json* holding_pod_up(const Json& pod) {
  const bool has_started = std::ranges::any_of(list_at(pod, {"status", "containerStatuses"}), [](const Json& status) {
    return at(status, {"state"}).contains("running") || !ending_of(status).is_null();
  });
  const Json* sidecar = nullptr;
  for (const Json& container : list_at(pod, {"spec", "initContainers"})) {
    if (at(status_of(pod, text_at(container, {"name"})), {"state"}).contains("running") || !has_failed(pod, container))
      continue;
    if (!is_sidecar(container)) return &container;
    // A sidecar is killed when its pod ends, so its exit code tells something only while the pod is starting.
    if (!has_started && sidecar == nullptr && text_at(pod, {"status", "phase"}) == "Pending") sidecar = &container;
  }
  return sidecar;
}

const Json& container_named(const Json& pod, const std::string& wanted) {
  Words names;
  for (const char* kind : {"initContainers", "containers"}) {
    for (const Json& container : list_at(pod, {"spec", kind})) {
      if (names.emplace_back(text_at(container, {"name"})) == wanted) return container;
    }
  }
  throw FleetError("the pod has no container " + wanted + "; it has " + base::join(names, ", "));
}

}  // namespace

const Json& status_of(const Json& pod, const std::string& container) {
  const Json& status = entry_with(list_at(pod, {"status", "containerStatuses"}), "name", container);
  return status.is_null() ? entry_with(list_at(pod, {"status", "initContainerStatuses"}), "name", container) : status;
}

const Json& ending_of(const Json& status) {
  return at(status, {at(status, {"state"}).contains("terminated") ? "state" : "lastState", "terminated"});
}

std::map<std::string, int> gpu_requests(const Json& pod) {
  // An init container runs beside the sidecars before it, and the containers beside all sidecars.
  Requests lasting;
  Requests most;
  for (const std::string kind : {"initContainers", "containers"}) {
    for (const Json& container : list_at(pod, {"spec", kind.c_str()})) {
      for (const auto& [resource, amount] : requests_of(container)) {
        const int together = std::min(lasting[resource] + amount, kLargestAmount);
        most[resource] = std::max(most[resource], together);
        if (kind == "containers" || is_sidecar(container)) lasting[resource] = together;
      }
    }
  }
  // Beside a number of GPUs, a portion is for a scheduler of its own, and no node need list it.
  Requests whole = most;
  std::erase_if(whole, [](const auto& request) { return is_gpu_portion(request.first); });
  return whole.empty() ? most : whole;
}

bool has_claims(const Json& pod) { return !list_at(pod, {"spec", "resourceClaims"}).empty(); }

bool has_gpu_fraction(const Json& pod) {
  const Json& annotations = at(pod, {"metadata", "annotations"});
  return annotations.contains("gpu-fraction") || annotations.contains("gpu-memory");
}

const Json& choose_container(const Json& pod, const std::string& wanted) {
  const Json& containers = list_at(pod, {"spec", "containers"});
  if (containers.empty()) throw FleetError("kubectl gave a pod without containers");
  if (!wanted.empty()) return container_named(pod, wanted);
  if (const Json* init_container = holding_pod_up(pod)) return *init_container;
  const std::string usual = text_at(pod, {"metadata", "annotations", "kubectl.kubernetes.io/default-container"});
  const auto merit = [&](const Json& container) {
    const GpuDemand demand = demand_of(pod, container);
    return std::tuple(demand, demand != GpuDemand::kNone && has_failed(pod, container),
                      text_at(container, {"name"}) == usual);
  };
  const Json* best = &*std::ranges::max_element(containers, {}, merit);
  for (const Json& container : list_at(pod, {"spec", "initContainers"})) {
    if (demand_of(pod, container) > demand_of(pod, *best)) best = &container;
  }
  return *best;
}

}  // namespace gpuwhy::fleet
