// A short-lived, unprivileged pod on each GPU node.
#include <fmt/format.h>

#include <random>
#include <thread>

#include "facts/text.h"
#include "fleet/kubectl.h"

namespace gpuwhy::fleet {
namespace {

using namespace std::chrono_literals;
using facts::contains_any;
using Kind = Answer::Kind;

bool has_gpus(const Json& node) {
  const std::string labels = at(node, {"metadata", "labels"}).dump();
  return contains_any(at(node, {"status", "capacity"}).dump() + at(node, {"status", "allocatable"}).dump(),
                      {"nvidia.com/gpu", "nvidia.com/mig-"}) ||
         contains_any(labels, {"\"nvidia.com/gpu.present\":\"true\"", "nvidia.com/gpu.product",
                               "gke-accelerator\":\"nvidia", "pci-10de.present\":\"true\""});
}

Json tolerations_of(const SurveyChoice& choice) {
  Json list = Json::array();
  for (const std::string& text : Words{"nvidia.com/gpu"} + choice.tolerations) {
    const auto parts = facts::split(text, ':');
    const auto pair = facts::split(parts.front(), '=');
    Json toleration = {{"key", pair.front()}, {"operator", pair.size() > 1 ? "Equal" : "Exists"}};
    if (pair.size() > 1) toleration["value"] = pair[1];
    if (parts.size() > 1) toleration["effect"] = parts[1];
    list.push_back(toleration);
  }
  return list;
}

// A pod may not say itself that it never preempts: admission takes that from its class.
bool could_preempt(const Cluster& cluster, const Limit& limit) {
  const Json classes = get(cluster, {"priorityclasses"}, limit);
  return classes.is_null() || std::ranges::any_of(list_at(classes, {"items"}), [](const Json& one) {
           return text_at(one, {"value"}).starts_with('-') || text_at(one, {"globalDefault"}) == "true";
         });
}

Json manifest(const SurveyChoice& choice, const Json& node, const std::string& name, long seconds,
              bool binds_directly) {
  const std::string node_name = text_at(node, {"metadata", "name"});
  const Json container = {
      {"name", "gpuwhy"},
      {"image", choice.image},
      {"command", Json::array({"sleep", std::to_string(seconds)})},
      // On GKE only this leads to the driver.
      {"env", Json::array({{{"name", "LD_LIBRARY_PATH"}, {"value", "/usr/local/nvidia/lib64"}}})},
      {"resources",
       {{"limits", {{offered_gpu_resource(node), "1"}, {"memory", "2Gi"}}},
        {"requests", {{"cpu", "10m"}, {"memory", "64Mi"}}}}},
      {"volumeMounts", Json::array({{{"name", "scratch"}, {"mountPath", "/tmp"}}})},
      {"securityContext", {{"allowPrivilegeEscalation", false}, {"capabilities", {{"drop", Json::array({"ALL"})}}}}}};
  Json spec = {{"restartPolicy", "Never"},
               {"activeDeadlineSeconds", seconds},
               {"terminationGracePeriodSeconds", 1},
               {"automountServiceAccountToken", false},
               {"tolerations", tolerations_of(choice)},
               {"securityContext",
                {{"runAsNonRoot", true}, {"runAsUser", 65534}, {"seccompProfile", {{"type", "RuntimeDefault"}}}}},
               {"volumes", Json::array({{{"name", "scratch"}, {"emptyDir", Json::object()}}})},
               {"containers", Json::array({container})}};
  if (!choice.runtime_class.empty()) spec["runtimeClassName"] = choice.runtime_class;
  if (binds_directly) {
    // Past the scheduler, which alone preempts. A full node refuses the pod.
    spec["nodeName"] = node_name;
  } else {
    const Json field = {{"key", "metadata.name"}, {"operator", "In"}, {"values", Json::array({node_name})}};
    spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"] =
        Json::array({{{"matchFields", Json::array({field})}}});
  }
  return {{"apiVersion", "v1"},
          {"kind", "Pod"},
          {"metadata", {{"name", name}, {"labels", {{"app.kubernetes.io/name", "gpuwhy"}}}}},
          {"spec", spec}};
}

// The answer for a node that is to get no pod.
std::optional<Answer> obstacle(const SurveyChoice& choice, const Json& node) {
  const std::string ready = text_at(entry_with(list_at(node, {"status", "conditions"}), "type", "Ready"), {"status"});
  if (!ready.empty() && ready != "True") return Answer{Kind::kUnreachable, "it is not Ready"};
  if (offered_gpu_resource(node).empty()) return Answer{Kind::kMessages, "nvidia.com/gpu: 0"};
  if (text_at(node, {"spec", "unschedulable"}) == "true") return Answer{Kind::kUnreachable, "it is cordoned"};
  const Json tolerations = tolerations_of(choice);
  for (const Json& taint : list_at(node, {"spec", "taints"})) {
    const std::string key = text_at(taint, {"key"});
    if (text_at(taint, {"effect"}) != "PreferNoSchedule" && entry_with(tolerations, "key", key).is_null())
      return Answer{Kind::kUnreachable, "it has the taint " + key + "; see --toleration"};
  }
  return std::nullopt;
}

// Empty while it is worth waiting for.
std::optional<Answer> failure_to_start(const Json& pod) {
  const Json& scheduled = entry_with(list_at(pod, {"status", "conditions"}), "type", "PodScheduled");
  const Json& state = at(entry_with(list_at(pod, {"status", "containerStatuses"}), "name", "gpuwhy"), {"state"});
  const std::string refusal =
      text_at(scheduled, {"status"}) == "False" ? text_at(scheduled, {"message"}) : text_at(pod, {"status", "message"});
  const bool is_full = contains_any(refusal + text_at(pod, {"status", "reason"}),
                                    {"Insufficient", "OutOf", "number of devices unavailable", "Too many pods"});
  if (!refusal.empty()) return Answer{is_full ? Kind::kBusy : Kind::kMessages, refusal};
  const std::string waiting = text_at(state, {"waiting", "reason"});
  if (contains_any(waiting, {"Err", "BackOff", "Invalid"}))
    return Answer{Kind::kMessages, waiting + ": " + text_at(state, {"waiting", "message"})};
  if (state.contains("terminated"))
    return Answer{Kind::kMessages, "its pod ended at once: " + text_at(state, {"terminated", "message"})};
  return std::nullopt;
}

Answer go_in(const Cluster& cluster, const std::string& name, const Errand& errand, const Limit& limit) {
  for (auto pause = 200ms; !limit.is_reached(); pause = std::min(pause * 3 / 2, 2000ms)) {
    const Json pod = get(cluster, {"pod/" + name}, limit);
    if (text_at(pod, {"status", "phase"}) == "Running")
      return send_errand(kubectl(cluster, Words{"exec", "--stdin", "pod/" + name, "--"} + bootstrap(errand)), errand,
                         limit);
    if (const auto failure = failure_to_start(pod)) return *failure;
    std::this_thread::sleep_for(pause);
  }
  return cut_short(limit, "its pod did not start before the deadline");
}

Answer visit(const Cluster& cluster, const Json& pod, const Errand& errand, const Limit& limit) {
  const std::string name = text_at(pod, {"metadata", "name"});
  // Ctrl-C must cut neither of these short, or a pod could stay behind.
  const auto never = [] { return false; };
  const ToolResult created = run_tool(kubectl(cluster, {"create", "--filename=-"}), {limit.deadline, never},
                                      pod.dump(-1, ' ', false, Json::error_handler_t::replace));
  if (!created.is_ok() && !created.was_ended) return {Kind::kUnreachable, created.reason()};
  Answer answer = go_in(cluster, name, errand, limit);
  const Words remove = kubectl(cluster, {"delete", "pod/" + name, "--ignore-not-found"});
  // A node that does not answer never confirms that the pod has gone.
  if (!run_tool(remove, {Clock::now() + 15s, never}).is_ok() &&
      !run_tool(remove + Words{"--force", "--grace-period=0"}, {Clock::now() + 30s, never}).is_ok())
    answer.left_behind = "pod/" + name;
  return answer;
}

}  // namespace

Survey plan_survey(const SurveyChoice& choice, const Errand& errand, Clock::duration per_node, const Limit& limit) {
  std::string why;
  const Json nodes =
      get(choice.cluster, choice.selector.empty() ? Words{"nodes"} : Words{"nodes", "--selector=" + choice.selector},
          limit, &why);
  if (nodes.is_null()) throw FleetError("cannot list the nodes: " + why);
  Survey survey{choice.cluster.context};
  if (survey.context.empty())
    survey.context =
        facts::join(facts::words(run_tool({"kubectl", "config", "current-context"}, limit).output, "\n"), " ");
  const bool binds_directly = could_preempt(choice.cluster, limit);
  const unsigned run = std::random_device()();
  Json manifests = Json::array();
  for (const Json& node : list_at(nodes, {"items"})) {
    if (!has_gpus(node)) continue;
    Visit& planned = survey.visits.emplace_back(Visit{text_at(node, {"metadata", "name"})});
    if (const auto answer = obstacle(choice, node)) {
      planned.make = [answer = *answer](const Limit&) { return answer; };
      continue;
    }
    manifests.push_back(manifest(choice, node, fmt::format("gpuwhy-{:08x}-{}", run, manifests.size()),
                                 per_node / 1s + 1, binds_directly));
    planned.make = [&choice, &errand, pod = manifests.back()](const Limit& own) {
      return visit(choice.cluster, pod, errand, own);
    };
  }
  survey.pods = manifests.size();
  survey.manifests = Json{{"apiVersion", "v1"}, {"kind", "List"}, {"items", manifests}}.dump(
                         2, ' ', true, Json::error_handler_t::replace) +
                     '\n';
  return survey;
}

}  // namespace gpuwhy::fleet
