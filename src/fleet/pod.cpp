// One pod, from whatever the user may see of it.
#include <fmt/format.h>

#include "facts/snapshot.h"
#include "facts/text.h"
#include "fleet/kubectl.h"
#include "read/plans/plans.h"
#include "read/reader.h"
#include "read/snapshots.h"

namespace gpuwhy::fleet {
namespace {

using facts::Facts;

const Json& status_of(const Json& pod, const std::string& container) {
  const Json& status = entry_with(list_at(pod, {"status", "containerStatuses"}), "name", container);
  return status.is_null() ? entry_with(list_at(pod, {"status", "initContainerStatuses"}), "name", container) : status;
}

const Json& ending_of(const Json& status) {
  return at(status, {at(status, {"state"}).contains("terminated") ? "state" : "lastState", "terminated"});
}

const Json& choose_container(const Json& pod, const std::string& wanted) {
  const Json& containers = list_at(pod, {"spec", "containers"});
  if (containers.empty()) throw FleetError("kubectl gave a pod without containers");
  for (const Json& container : list_at(pod, {"spec", "initContainers"})) {
    const Json& status = status_of(pod, text_at(container, {"name"}));
    const bool holds_pod_up =
        !at(status, {"state"}).contains("running") && facts::leading_int(text_at(ending_of(status), {"exitCode"})) > 0;
    if (wanted.empty() ? holds_pod_up : text_at(container, {"name"}) == wanted) return container;
  }
  Words names;
  for (const Json& container : containers) {
    names.push_back(text_at(container, {"name"}));
    if (wanted.empty() ? facts::contains(at(container, {"resources"}).dump(), "nvidia.com/") : names.back() == wanted)
      return container;
  }
  if (!wanted.empty()) throw FleetError("the pod has no container " + wanted + "; it has " + facts::join(names, ", "));
  const Json& preferred = entry_with(
      containers, "name", text_at(pod, {"metadata", "annotations", "kubectl.kubernetes.io/default-container"}));
  return preferred.is_null() ? containers.front() : preferred;
}

class Examination {
 public:
  Examination(const Cluster& cluster, const Json& pod, const std::string& container, Clock::duration step)
      : cluster_(cluster),
        pod_(pod),
        name_(text_at(pod, {"metadata", "name"})),
        container_(choose_container(pod, container)),
        container_name_(text_at(container_, {"name"})),
        status_(status_of(pod, container_name_)),
        step_(step) {}

  Facts run(const Errand& errand) {
    std::optional<Facts> inside = look_inside(errand);
    const std::string log = fetch_log();
    const bool is_report = facts::is_snapshot(log);
    if (!inside && is_report) {
      // The container ran gpuwhy itself, and so has told what is inside it.
      inside = read::snapshot_from_text("in the log", log);
      unchecked_.clear();
    }
    if (!is_report) read_log(log);
    if (!inside) read_troubles();
    Facts facts = inside ? std::move(*inside) : outside_;
    if (inside && !is_report) read::add_log(outside_, last_run(), facts);
    add_spec(facts);
    add_nodes(facts);
    for (const char* id : {"kubernetes", "pod-examined"}) facts.add_sign({id, "pod " + name_, "", {"kubectl"}});
    facts.unchecked.insert(facts.unchecked.begin(), unchecked_.begin(), unchecked_.end());
    return facts;
  }

 private:
  Limit limit(int steps = 1) const { return {Clock::now() + step_ * steps}; }
  bool is_running() const { return at(status_, {"state"}).contains("running"); }
  const Json& ending() const { return ending_of(status_); }

  facts::ProgramRun last_run() const {
    return {.name = "container " + container_name_,
            .fate = ending().is_null() ? facts::Fate::kRunning : facts::Fate::kExited,
            .status = facts::leading_int(text_at(ending(), {"exitCode"})).value_or(0),
            .killed_for_memory = text_at(ending(), {"reason"}) == "OOMKilled"};
  }

  Words exec(const Words& options, const Words& command) const {
    return kubectl(cluster_,
                   Words{"exec"} + options + Words{"--container=" + container_name_, "pod/" + name_, "--"} + command);
  }

  // Asked apart: while it is sending input, kubectl at times exits 0 for a command that never started.
  std::string why_no_shell() const {
    const ToolResult trial = run_tool(exec({}, {"sh", "-c", ":"}), limit());
    if (trial.is_ok()) return "";
    return facts::contains(trial.errors + trial.output, "executable file not found") ? "it has no shell"
                                                                                     : trial.reason();
  }

  std::optional<Facts> look_inside(const Errand& errand) {
    std::string why = is_running() ? why_no_shell() : "it is not running";
    if (why.empty()) {
      Words folders;
      for (const Json& mount : list_at(container_, {"volumeMounts"})) {
        const bool is_scratch =
            entry_with(list_at(pod_, {"spec", "volumes"}), "name", text_at(mount, {"name"})).contains("emptyDir");
        if (is_scratch) folders.push_back(text_at(mount, {"mountPath"}));
      }
      const Answer answer = send_errand(exec({"--stdin"}, bootstrap(errand, folders)), errand, limit(kStepsInside));
      if (answer.kind == Answer::Kind::kSnapshot) return read::snapshot_from_text("from the pod", answer.text);
      why = answer.text;
    }
    unchecked_.push_back({"the inside of container " + container_name_, why});
    return std::nullopt;
  }

  std::string fetch_log() {
    if (!is_running() && ending().is_null()) return "";
    const Words logs = kubectl(
        cluster_, {"logs", "--container=" + container_name_, "--tail=2000", "--limit-bytes=1000000", "pod/" + name_});
    // After a restart the run that failed is the one before. While it waits to restart, that is also the last.
    ToolResult log = run_tool(is_running() && !ending().is_null() ? logs + Words{"--previous"} : logs, limit());
    if (!log.is_ok()) log = run_tool(logs, limit());
    if (!log.is_ok()) unchecked_.push_back({"its log", log.reason()});
    return log.output;
  }

  void read_log(const std::string& log) {
    reader_.read_text("log", log);
    if (last_run().status != 0)
      reader_.read_text("status", fmt::format("{}\nReason: {}\nExit Code: {}\n", text_at(ending(), {"message"}),
                                              text_at(ending(), {"reason"}), last_run().status));
  }

  void read_troubles() {
    const Json& scheduled = entry_with(list_at(pod_, {"status", "conditions"}), "type", "PodScheduled");
    const std::string messages = facts::join({text_at(scheduled, {"message"}), text_at(pod_, {"status", "message"}),
                                              text_at(status_, {"state", "waiting", "message"})},
                                             "\n");
    reader_.read_text("status", messages);
    if (is_running()) return;
    if (const auto said = facts::words(messages, "\n"); !said.empty())
      unchecked_.front().why += ": " + said.front().substr(0, 300);
    std::string why;
    const Json events =
        get(cluster_, {"events", "--field-selector=involvedObject.uid=" + text_at(pod_, {"metadata", "uid"})}, limit(),
            &why);
    if (events.is_null()) unchecked_.push_back({"its events", why});
    for (const Json& event : list_at(events, {"items"})) {
      // Whether it is still waiting for a node is in its status.
      if (text_at(event, {"type"}) == "Warning" && text_at(event, {"reason"}) != "FailedScheduling")
        reader_.read_text("events", text_at(event, {"message"}));
    }
  }

  void add_spec(Facts& facts) const {
    const Json spec = {{"kind", "Pod"}, {"spec", at(pod_, {"spec"})}};
    const auto planned =
        read::read_pod_plan("spec", spec.dump(1, ' ', false, Json::error_handler_t::replace), container_name_);
    if (!planned) return;
    facts.plan = planned->plan;
    if (const auto* gke = planned->find_sign("gke")) facts.add_sign(*gke);
    if (facts.live) return;
    facts.environment.insert(planned->environment.begin(), planned->environment.end());
    facts.packages.insert(facts.packages.end(), planned->packages.begin(), planned->packages.end());
  }

  void add_nodes(Facts& facts) {
    const std::string name = text_at(pod_, {"spec", "nodeName"});
    std::string why;
    const Json found = get(cluster_, {name.empty() ? "nodes" : "node/" + name}, limit(), &why);
    if (found.is_null()) return unchecked_.push_back({name.empty() ? "the nodes" : "its node", why});
    if (name.empty()) return count_offers(list_at(found, {"items"}), facts);
    const Json& labels = at(found, {"metadata", "labels"});
    const facts::Origin origin{"node " + name, facts::Strength::kOutput};
    if (facts::contains(labels.dump(), "cloud.google.com/gke-"))
      facts.add_sign({"gke", "its node is GKE's", "", origin});
    if (facts.live) return;
    const std::string model = text_at(
        labels,
        {labels.contains("nvidia.com/gpu.product") ? "nvidia.com/gpu.product" : "cloud.google.com/gke-accelerator"});
    if (!model.empty() && facts.gpus.empty()) facts.gpus.push_back({.name = model, .origin = origin});
    if (const auto driver = facts::Version::parse(text_at(labels, {"nvidia.com/cuda.driver-version.full"})))
      facts.driver_version.add(*driver, origin);
  }

  // Among the nodes that the pod's selector allows.
  void count_offers(const Json& nodes, Facts& facts) const {
    const auto offers = std::count_if(nodes.begin(), nodes.end(), [&](const Json& node) {
      for (const auto& [key, value] : at(pod_, {"spec", "nodeSelector"}).items()) {
        if (at(node, {"metadata", "labels", key.c_str()}) != value) return false;
      }
      // One that offers MIG instances has nothing for a pod that asks for a whole GPU.
      for (const auto& [resource, amount] : at(container_, {"resources", "limits"}).items()) {
        if (resource.starts_with("nvidia.com/") &&
            facts::leading_int(text_at(node, {"status", "allocatable", resource.c_str()})) > 0)
          return true;
      }
      return false;
    });
    facts.add_sign({offers > 0 ? "node-offers-gpus" : "no-node-offers-gpus",
                    fmt::format("of {} node(s), {} that it may use offer(s) GPUs", nodes.size(),
                                offers > 0 ? std::to_string(offers) : "none"),
                    "",
                    {"nodes", facts::Strength::kOutput}});
  }

  const Cluster& cluster_;
  const Json& pod_;
  std::string name_;
  const Json& container_;
  std::string container_name_;
  const Json& status_;
  Clock::duration step_;
  Facts outside_;
  read::Reader reader_{outside_};
  std::vector<facts::Unchecked> unchecked_;
};

}  // namespace

Facts examine_pod(const Cluster& cluster, const std::string& pod, const std::string& container, const Errand& errand,
                  Clock::duration step) {
  std::string why;
  const std::string name = pod.substr(facts::starts_with_any(pod, {"pod/", "pods/"}) ? pod.find('/') + 1 : 0);
  const Json found = get(cluster, {"pod/" + name}, {Clock::now() + step}, &why);
  if (found.is_null()) throw FleetError("cannot get the pod " + name + ": " + why);
  return Examination(cluster, found, container, step).run(errand);
}

}  // namespace gpuwhy::fleet
