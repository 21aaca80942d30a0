// One pod, from whatever the user may see of it.
#include <fmt/format.h>

#include "core/base/input_error.h"
#include "core/base/strings.h"
#include "core/explain/program_log.h"
#include "core/explain/snapshot_catcher.h"
#include "core/facts/snapshot.h"
#include "core/knowledge/secrets.h"
#include "core/knowledge/signs.h"
#include "core/plans/plans.h"
#include "core/text/reader.h"
#include "host/fleet/containers.h"
#include "host/fleet/gpu_nodes.h"
#include "host/fleet/placement.h"

namespace gpuwhy::fleet {
namespace {

using facts::Facts;

// What the readers of plans may see. Other annotations can hold a copy of the whole pod, or credentials.
Json pod_as_planned(const Json& pod) {
  Json planned = {{"kind", "Pod"}, {"spec", at(pod, {"spec"})}};
  for (const auto& [key, value] : at(pod, {"metadata", "annotations"}).items()) {
    if (base::contains_any(key, {"gpu", "nvidia", "cdi."})) planned["metadata"]["annotations"][key] = value;
  }
  return planned;
}

std::optional<Facts> report_in(const std::string& log) {
  try {
    return facts::is_snapshot(log) ? std::optional(explain::snapshot_from_text("in the log", log)) : std::nullopt;
  } catch (const base::InputError&) {
    // Cut short, or one of several: it is then a log like any other.
    return std::nullopt;
  }
}

// The kubelet repeats the command of a hook or a probe that failed. Only what that printed is evidence.
std::string without_commands(std::string message) {
  for (const auto& [opening, closing] : {std::pair<std::string_view, std::string_view>{"hook ([", "]) for Container"},
                                         {"command '", "' exited with"},
                                         {"command \"", "\" timed out"}}) {
    const size_t start = message.find(opening);
    const size_t end = message.rfind(closing);
    if (start == std::string::npos || end == std::string::npos || end < start + opening.size()) continue;
    message.replace(start + opening.size(), end - start - opening.size(), "...");
  }
  return message;
}

class Examination {
 public:
  Examination(const Cluster& cluster, const Json& pod, const std::string& container, Clock::duration step)
      : cluster_(cluster),
        pod_(pod),
        name_(name_of(pod)),
        node_(text_at(pod, {"spec", "nodeName"})),
        is_named_(!container.empty()),
        container_(choose_container(pod, container)),
        container_name_(text_at(container_, {"name"})),
        status_(status_of(pod, container_name_)),
        step_(step) {}

  Facts run(const RemoteCommand& remote_command) {
    std::optional<Facts> inside = look_inside(remote_command);
    const std::string log = fetch_log();
    std::optional<Facts> report = report_in(log);
    const bool is_report = report.has_value();
    if (!inside && is_report) {
      // The container ran gpuwhy itself, and so has told what is inside it.
      inside = std::move(report);
      unchecked_.clear();
    }
    if (!is_report) read_log(log);
    if (!inside) read_troubles();
    Facts facts = inside ? std::move(*inside) : outside_;
    if (inside && !is_report) explain::add_log(outside_, last_run(), facts);
    add_spec(facts);
    add_nodes(facts);
    add_names(facts);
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
            .status = base::leading_int(text_at(ending(), {"exitCode"})).value_or(0),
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
    return base::contains(trial.errors + trial.output, "executable file not found") ? "it has no shell"
                                                                                    : trial.reason();
  }

  std::optional<Facts> look_inside(const RemoteCommand& remote_command) {
    std::string why = is_running() ? why_no_shell() : "it is not running";
    if (why.empty()) {
      Words folders;
      for (const Json& mount : list_at(container_, {"volumeMounts"})) {
        const bool is_scratch =
            entry_with(list_at(pod_, {"spec", "volumes"}), "name", text_at(mount, {"name"})).contains("emptyDir");
        if (is_scratch) folders.push_back(text_at(mount, {"mountPath"}));
      }
      const auto send = [&](const RemoteCommand& one) {
        return run_remotely(exec({"--stdin"}, bootstrap(one, folders)), one, limit(kStepsInside));
      };
      VisitResult answer = send(remote_command);
      if (answer.kind == VisitResult::Kind::kShortOfMemory && !base::includes(remote_command.arguments, "--quick")) {
        const std::string shortage = answer.text;
        answer = send({remote_command.binary, remote_command.arguments + Words{"--quick"}});
        if (answer.kind == VisitResult::Kind::kSnapshot) unchecked_.push_back({"importing the frameworks", shortage});
      }
      if (answer.kind == VisitResult::Kind::kSnapshot) return explain::snapshot_from_text("from the pod", answer.text);
      why = answer.text;
    }
    unchecked_.push_back({"the inside of container " + container_name_, why});
    return std::nullopt;
  }

  // Never with --limit-bytes, which keeps the first bytes.
  ToolResult last_lines(int count, bool of_previous_run) const {
    constexpr size_t kMostBytes = 32 << 20;
    Words logs = {"logs", "--container=" + container_name_, fmt::format("--tail={}", count), "pod/" + name_};
    if (of_previous_run) logs.emplace_back("--previous");
    return run_tool(kubectl(cluster_, logs), {.deadline = limit().deadline, .most_output = kMostBytes});
  }

  std::string fetch_log() {
    constexpr int kLines = 2000;
    constexpr int kFewLines = 100;
    if (!is_running() && ending().is_null()) return "";
    // After a restart the run that failed is the one before. While it waits to restart, that is also the last.
    bool is_previous = is_running() && !ending().is_null();
    ToolResult log = last_lines(kLines, is_previous);
    if (!log.is_ok() && !log.was_ended && std::exchange(is_previous, false)) log = last_lines(kLines, false);
    const bool was_slow = log.was_ended;
    if (was_slow) log = last_lines(kFewLines, is_previous);
    if (!log.is_ok()) {
      unchecked_.push_back({log.output.empty() ? "its log" : "the end of its log", log.reason()});
    } else if (was_slow || log.lost_start) {
      unchecked_.push_back({"its log, but for the end", was_slow ? "it came too slowly" : "it is too long"});
    }
    return std::move(log.output);
  }

  void read_log(const std::string& log) {
    reader_.read_fetched("log", log);
    if (last_run().status != 0)
      reader_.read_fetched("status", fmt::format("{}\nReason: {}\nExit Code: {}\n", text_at(ending(), {"message"}),
                                                 text_at(ending(), {"reason"}), last_run().status));
  }

  // The kubelet's messages repeat the container's arguments and variables, so only its reason is given.
  std::string why_not_running(const Json& scheduled) const {
    constexpr size_t kLongest = 300;
    if (const Words said = base::words(text_at(scheduled, {"message"}), "\n"); !said.empty())
      return knowledge::without_secrets(said.front()).substr(0, kLongest);
    const std::string reason = text_at(pod_, {"status", "reason"});
    return reason.empty() ? text_at(status_, {"state", "waiting", "reason"}) : reason;
  }

  void read_troubles() {
    const Json& scheduled = entry_with(list_at(pod_, {"status", "conditions"}), "type", "PodScheduled");
    const std::string messages = base::join({text_at(scheduled, {"message"}), text_at(pod_, {"status", "message"}),
                                             text_at(status_, {"state", "waiting", "message"})},
                                            "\n");
    reader_.read_fetched("status", without_commands(messages));
    if (is_running()) return;
    if (const std::string reason = why_not_running(scheduled); !reason.empty()) unchecked_.front().why += ": " + reason;
    std::string why;
    const Json events =
        get(cluster_, {"events", "--field-selector=involvedObject.uid=" + text_at(pod_, {"metadata", "uid"})}, limit(),
            &why);
    if (events.is_null()) unchecked_.push_back({"its events", why});
    if (node_.empty()) {
      note_waiting(pod_, list_at(events, {"items"}), outside_);
      note_missing_claims(cluster_, pod_, limit(), outside_);
    }
    for (const Json& event : list_at(events, {"items"})) {
      // Whether it is still waiting for a node is in its status.
      if (text_at(event, {"type"}) == "Warning" && text_at(event, {"reason"}) != "FailedScheduling")
        reader_.read_fetched("events", without_commands(text_at(event, {"message"})));
    }
  }

  void add_spec(Facts& facts) const {
    const Json spec = pod_as_planned(pod_);
    const auto planned =
        plans::read_pod_plan("spec", spec.dump(1, ' ', false, Json::error_handler_t::replace), container_name_);
    if (!planned) return;
    facts.plan = planned->plan;
    // An init container that fetches data has no need of the pod's GPU, unless it fails for the lack of one.
    const bool misses_gpu = std::ranges::any_of(outside_.logs.signs, [](const facts::Sign& sign) {
      return knowledge::sign_kind(sign.id).candidates.contains("container-has-no-gpu");
    });
    const bool is_init = !entry_with(list_at(pod_, {"spec", "initContainers"}), "name", container_name_).is_null();
    if (facts.plan && facts.plan->gpus == 0 && !is_named_ && !misses_gpu &&
        (has_claims(pod_) || !gpu_requests(pod_).empty() || (is_init && has_gpu_fraction(pod_))))
      facts.plan->gpus.reset();
    if (const auto* gke = planned->find_sign("gke")) facts.add_sign(*gke);
    if (facts.source == facts::Source::kMachine) return;
    facts.process.environment.insert(planned->process.environment.begin(), planned->process.environment.end());
    facts.software.packages.insert(facts.software.packages.end(), planned->software.packages.begin(),
                                   planned->software.packages.end());
  }

  void add_nodes(Facts& facts) {
    std::string why;
    const Json found = get(cluster_, {node_.empty() ? "nodes" : "node/" + node_}, limit(), &why);
    if (found.is_null()) return unchecked_.push_back({node_.empty() ? "the nodes" : "its node", why});
    if (const Json& nodes = list_at(found, {"items"}); node_.empty())
      return note_placement(pod_, nodes, nodes_with_claims(cluster_, nodes, limit()), facts);
    const Json& labels = at(found, {"metadata", "labels"});
    const facts::Origin origin{"node " + node_, facts::Strength::kOutput};
    if (base::contains(labels.dump(), "cloud.google.com/gke-"))
      facts.add_sign({"gke", "its node is GKE's", "", origin});
    if (facts.source == facts::Source::kMachine) return;
    const std::string model = text_at(
        labels,
        {labels.contains("nvidia.com/gpu.product") ? "nvidia.com/gpu.product" : "cloud.google.com/gke-accelerator"});
    if (!model.empty() && facts.hardware.gpus.empty()) facts.hardware.gpus.push_back({.name = model, .origin = origin});
    if (const auto driver = base::Version::parse(text_at(labels, {"nvidia.com/cuda.driver-version.full"})))
      facts.driver.version.add(*driver, origin);
  }

  // The details go into the commands that the report suggests.
  void add_names(Facts& facts) const {
    const std::string pods_namespace = text_at(pod_, {"metadata", "namespace"});
    facts.add_sign({"kubernetes", "pod " + name_, "", {"kubectl"}});
    for (const auto& [id, name] : {std::pair{"pod-examined", name_},
                                   {"pod-namespace", pods_namespace.empty() ? cluster_.namespace_name : pods_namespace},
                                   {"pod-context", cluster_.context},
                                   {"pod-node", node_}}) {
      if (!name.empty()) facts.add_sign({id, "pod " + name_, name, {"kubectl"}});
    }
  }

  const Cluster& cluster_;
  const Json& pod_;
  std::string name_;
  std::string node_;  // empty while it has none
  bool is_named_;     // the user chose the container
  const Json& container_;
  std::string container_name_;
  const Json& status_;
  Clock::duration step_;
  Facts outside_;
  text::Reader reader_{outside_};
  std::vector<facts::Unchecked> unchecked_;
};

}  // namespace

Facts examine_pod(const Cluster& cluster, const std::string& pod, const std::string& container,
                  const RemoteCommand& remote_command, Clock::duration step) {
  std::string why;
  const std::string name = pod.substr(base::starts_with_any(pod, {"pod/", "pods/"}) ? pod.find('/') + 1 : 0);
  const Json found = get(cluster, {"pod/" + name}, {Clock::now() + step}, &why);
  if (found.is_null()) throw FleetError("cannot get the pod " + name + ": " + why);
  return Examination(cluster, found, container, step).run(remote_command);
}

}  // namespace gpuwhy::fleet
