// Kubernetes workloads, and custom resources that hold pod templates.
#include "facts/text.h"
#include "knowledge/images.h"
#include "read/plans/workloads.h"

namespace gpuwhy::read {
namespace {

using facts::contains;

int gpus_of(const Yaml& container) {
  if (container["resources"]["claims"].exists) return 1;
  for (const char* kind : {"limits", "requests"}) {
    for (const auto& [resource, amount] : container["resources"][kind].entries) {
      // A slip that no node offers.
      if (resource == "nvidia.com/gpus") continue;
      const bool is_gpu = facts::contains_any(resource, {"nvidia.com/", "gpu"}) &&
                          !facts::contains_any(resource, {"mem", "cores", "rdma", "mlnx", "hostdev"});
      if (is_gpu || contains(resource, "gpu-mem")) return is_gpu ? facts::leading_int(amount->text).value_or(1) : 1;
    }
  }
  return 0;
}

void label(const std::string& key, const std::string& value, const Spot& spot, Draft& draft) {
  if (key.starts_with("cloud.google.com/")) draft.add_sign("gke", "it selects nodes by " + key, spot);
  if (key.ends_with("driver-version.major") || key.ends_with("driver-version.full") ||
      key.ends_with("cuda.driver.major"))
    return draft.name_driver(value, spot);
  const bool is_type = key.ends_with("instance-type") || key.ends_with("instance-family");
  const std::string gpu = is_type ? knowledge::gpu_of_instance_type(value) : value;
  if (gpu.empty() || !(is_type || facts::contains_any(key, {"accelerator", "gpu.product", "gpu-name", "gpu-type"})) ||
      contains(key, "tpu"))
    return;
  draft.name_gpu(gpu, spot);
  if (!draft.plan.gpu_hint) draft.plan.may_get_gpu_otherwise = true;
  draft.plan.gpu_hint = {"it selects nodes with " + gpu, "", draft.cite(spot)};
}

void placement(const SourceFile& file, const Yaml& pod, Draft& draft) {
  constexpr size_t kMostValues = 64;
  size_t room = kMostValues;
  for (const auto& [key, value] : pod["nodeSelector"].entries) label(key, value->text, file.spot(value->line), draft);
  for (const Yaml::Link& term :
       pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"].items) {
    for (const Yaml::Link& test : (*term)["matchExpressions"].items) {
      for (const Yaml::Link& value : (*test)["values"].items) {
        if ((*test)["operator"].text == "In" && room > 0 && room-- > 0)
          label((*test)["key"].text, value->text, file.spot(value->line), draft);
      }
    }
  }
}

std::optional<std::int64_t> shared_memory(const Yaml& pod, const Yaml& container) {
  if (pod["hostIPC"].text == "true") return std::nullopt;
  for (const Yaml::Link& mount : container["volumeMounts"].items) {
    if (!(*mount)["mountPath"].text.starts_with("/dev/shm")) continue;
    const auto& volumes = pod["volumes"].items;
    const auto volume = std::ranges::find_if(
        volumes, [&](const Yaml::Link& one) { return (*one)["name"].text == (*mount)["name"].text; });
    return volume == volumes.end() ? std::nullopt : mebibytes_of((**volume)["emptyDir"]["sizeLimit"].text);
  }
  return kDefaultSharedMemoryMib;
}

Draft read_container(const SourceFile& file, const Yaml& pod, const Yaml& container) {
  Draft draft(facts::PlanKind::kPod, container["name"].text, file.spot(container.line));
  note_image(container["image"].text, file.spot(container["image"].line), draft);
  placement(file, pod, draft);
  note_keys(container, draft);
  for (const Yaml::Link& variable : container["env"].items) {
    const Yaml& value = (*variable)["value"];
    // Kubernetes expands only the pod's own variables, never the image's.
    draft.set_variable((*variable)["name"].text, (*variable)["valueFrom"].exists ? std::string{kUnknown} : value.text,
                       file.spot(value.exists ? value.line : variable->line));
    draft.plan.may_get_gpu_otherwise |= (*variable)["name"].text == "NVIDIA_VISIBLE_DEVICES";
  }
  note_command(file, container["command"], draft);
  note_command(file, container["args"], draft);
  draft.plan.gpus = gpus_of(container);
  draft.plan.wants_gpu |= draft.plan.gpus > 0;
  draft.plan.may_get_gpu_otherwise |=
      pod["runtimeClassName"].exists || container["securityContext"]["privileged"].text == "true";
  draft.plan.shared_memory_mib = shared_memory(pod, container);
  return draft;
}

void find_pods(const SourceFile& file, const Yaml& node, std::vector<Draft>& drafts) {
  constexpr size_t kMostContainers = 64;
  const auto& containers = node["containers"].items;
  if (containers.size() > kMostContainers) file.reject(node.line, "a pod has more than 64 containers");
  if (drafts.size() > kMostContainersInFile) file.reject(node.line, "it has more than 10,000 containers");
  for (const Yaml::Link& container : containers) {
    if ((*container)["image"].exists) drafts.push_back(read_container(file, node, *container));
  }
  for (const Yaml::Link& item : node.items) find_pods(file, *item, drafts);
  for (const auto& [key, value] : node.entries) find_pods(file, *value, drafts);
}

}  // namespace

std::vector<Draft> read_kubernetes(const SourceFile& file, const Yaml& document) {
  std::vector<Draft> drafts;
  if (document["kind"].exists) find_pods(file, document, drafts);
  // A launcher or a sidecar needs none of its own, and a node's agents take none.
  const std::string& kind = document["kind"].text;
  const bool needs_no_more =
      kind == "DaemonSet" || std::ranges::any_of(drafts, [](const Draft& draft) { return draft.plan.gpus > 0; });
  for (Draft& draft : drafts) {
    if (needs_no_more && draft.plan.gpus == 0) draft.plan.gpu_hint.reset();
    // An operator may complete the template of a kind of its own, and KubeRay mounts /dev/shm itself.
    draft.plan.may_get_gpu_otherwise |=
        !kind.ends_with("Job") && !facts::is_one_of(kind, {"Pod", "Deployment", "StatefulSet", "ReplicaSet", "List"});
    if (kind.starts_with("Ray")) draft.plan.shared_memory_mib.reset();
  }
  return drafts;
}

}  // namespace gpuwhy::read
