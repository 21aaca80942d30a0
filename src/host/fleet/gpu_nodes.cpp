#include "host/fleet/gpu_nodes.h"

#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/knowledge/hardware.h"
#include "host/fleet/node_choice.h"

namespace gpuwhy::fleet {
namespace {

bool is_gpu_label(std::string_view key, const std::string& value) {
  // Node Feature Discovery may put the PCI class before the vendor.
  const bool is_on_bus = base::contains(key, "/pci-") && base::contains(key, "10de") && key.ends_with(".present") &&
                         !base::contains_any(key, {"pci-06", "pci-04", "pci-0c", "pci-02"});
  if (is_on_bus || key == "nvidia.com/gpu.present") return value == "true";
  if (key == "nvidia.com/gpu.product") return true;
  return (key.ends_with("accelerator") || key.ends_with("gpu-manufacturer")) &&
         base::lower(value).starts_with("nvidia");
}

// The taints that mark a node as coming, going or unwell.
bool marks_node_state(std::string_view key) {
  // The agents of networks and storage, and Cluster API, take these off once they run.
  if (key.ends_with("/agent-not-ready") || key.ends_with("/not-ready") || key.ends_with("/uninitialized")) return true;
  return base::starts_with_any(
      key, {"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "ToBeDeletedByClusterAutoscaler",
            "karpenter.sh/disrupt", "karpenter.sh/unregistered", "startup-taint.cluster-autoscaler.kubernetes.io/",
            "ignore-taint.cluster-autoscaler.kubernetes.io/", "readiness.k8s.io/",
            "cloud.google.com/impending-node-termination", "aws-node-termination-handler/"});
}

}  // namespace

bool is_gpu_portion(std::string_view name) {
  return base::contains_any(name.substr(name.find('/') + 1), {"mem", "core", "priority"});
}

int allocatable(const Json& node, const std::string& resource) {
  return amount_at(node, {"status", "allocatable", resource.c_str()});
}

int capacity(const Json& node, const std::string& resource) {
  return amount_at(node, {"status", "capacity", resource.c_str()});
}

Words offered_gpu_resources(const Json& node) {
  Words offered;
  for (const auto& [resource, amount] : at(node, {"status", "allocatable"}).items()) {
    if (knowledge::is_gpu_resource(resource) && amount_at(amount, {}) > 0) offered.push_back(resource);
  }
  std::ranges::stable_sort(offered, {}, [](const std::string& name) {
    return std::pair(is_gpu_portion(name), !base::starts_with_any(name, {kWholeGpu, "nvidia.com/mig-"}));
  });
  return offered;
}

bool offers_whole_gpus(const Json& node) {
  const Json& labels = at(node, {"metadata", "labels"});
  const int counted = amount_at(labels, {"nvidia.com/gpu.count"});
  return allocatable(node, kWholeGpu) > 0 && amount_at(labels, {"nvidia.com/gpu.replicas"}) <= 1 &&
         (counted == 0 || capacity(node, kWholeGpu) <= counted) &&
         !base::contains_any(text_at(labels, {"nvidia.com/gpu.product"}), {"-MIG-", "-SHARED"}) &&
         !labels.contains("cloud.google.com/gke-gpu-sharing-strategy") &&
         !labels.contains("cloud.google.com/gke-gpu-partition-size") &&
         !at(node, {"metadata", "annotations"}).contains("hami.io/node-nvidia-register");
}

int count_gpus(const Json& node) {
  int count = offers_whole_gpus(node) ? capacity(node, kWholeGpu) : 0;
  for (const auto& [key, value] : at(node, {"metadata", "labels"}).items()) {
    if (key == "nvidia.com/gpu.count" || key.ends_with("/instance-gpu-count") || key.ends_with("/sku-gpu-count"))
      count = std::max(count, amount_at(value, {}));
  }
  return count;
}

std::string unhealthy_devices(const Json& node) {
  // The kubelet counts every device in the capacity, and only the healthy ones as allocatable.
  for (const std::string& resource : offered_gpu_resources(node)) {
    const int lost = capacity(node, resource) - allocatable(node, resource);
    if (lost > 0 && !is_gpu_portion(resource))
      return fmt::format("{} of its {} {} marked unhealthy", lost, capacity(node, resource), resource);
  }
  return "";
}

bool is_labelled_gpu_node(const Json& node) {
  for (const auto& [key, value] : at(node, {"metadata", "labels"}).items()) {
    if (is_gpu_label(key, text_at(value, {}))) return true;
  }
  return false;
}

bool has_gpus(const Json& node) {
  for (const char* kind : {"capacity", "allocatable"}) {
    for (const auto& [resource, amount] : at(node, {"status", kind}).items()) {
      if (base::starts_with_any(resource, {kWholeGpu, "nvidia.com/mig-"})) return true;
    }
  }
  return is_labelled_gpu_node(node) || !offered_gpu_resources(node).empty();
}

std::set<std::string> nodes_with_claims(const Cluster& cluster, const Json& nodes, const Limit& limit) {
  std::set<std::string> names;
  for (const Json& node : nodes) {
    const Json& labels = at(node, {"metadata", "labels"});
    if (text_at(labels, {"nvidia.com/dra-kubelet-plugin"}) == "true" ||
        text_at(labels, {"cloud.google.com/gke-nvidia-gpu-dra-driver"}) == "true")
      names.insert(name_of(node));
  }
  const Json slices = get(cluster, {"resourceslices"}, limit);
  for (const Json& slice : list_at(slices, {"items"})) {
    if (text_at(slice, {"spec", "driver"}) == "gpu.nvidia.com") names.insert(text_at(slice, {"spec", "nodeName"}));
  }
  return names;
}

std::string reason_to_offer_none(const Json& node) {
  constexpr std::time_t kTimeToInstall = 10 * 60;
  const auto label = [&](const char* key) { return text_at(node, {"metadata", "labels", key}); };
  if (label("nvidia.com/gpu.workload.config").starts_with("vm-")) return "its GPUs are for virtual machines";
  if (label("nvidia.com/gpu.deploy.operands") == "false" || label("nvidia.com/gpu.deploy.device-plugin") == "false")
    return "a label switches its device plugin off";
  if (label("nvidia.com/gpu.deploy.device-plugin").starts_with("paused") ||
      base::is_one_of(label("nvidia.com/mig.config.state"), {"pending", "rebooting"}))
    return "the GPU Operator is changing its driver or its MIG instances";
  // Each step is named so. At upgrade-required none has been taken yet.
  if (const std::string step = label("nvidia.com/gpu-driver-upgrade-state");
      step.ends_with("-required") && step != "upgrade-required")
    return "the GPU Operator is upgrading its driver (" + step + ")";
  if (std::abs(std::time(nullptr) - time_at(node, {"metadata", "creationTimestamp"})) < kTimeToInstall)
    return "it is new, and may still be installing its driver";
  return "";
}

std::string why_out_of_service(const Json& node, const Json& tolerations) {
  const std::string ready = text_at(entry_with(list_at(node, {"status", "conditions"}), "type", "Ready"), {"status"});
  if (!ready.empty() && ready != "True") return "is not Ready";
  if (!text_at(node, {"metadata", "deletionTimestamp"}).empty()) return "is being removed";
  const Json cordon = {{"key", "node.kubernetes.io/unschedulable"}, {"effect", "NoSchedule"}};
  if (text_at(node, {"spec", "unschedulable"}) == "true" && !tolerates(tolerations, cordon)) return "is cordoned";
  for (const Json& taint : untolerated_taints(node, tolerations)) {
    if (marks_node_state(text_at(taint, {"key"}))) return "is marked " + text_at(taint, {"key"});
  }
  return "";
}

}  // namespace gpuwhy::fleet
