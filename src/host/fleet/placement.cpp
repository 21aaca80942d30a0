#include "host/fleet/placement.h"

#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/knowledge/secrets.h"
#include "host/fleet/containers.h"
#include "host/fleet/gpu_nodes.h"
#include "host/fleet/node_choice.h"

namespace gpuwhy::fleet {
namespace {

using Signs = std::vector<facts::Sign>;

facts::Sign sign_from(const char* source, const char* id, const std::string& text, const std::string& detail = "") {
  constexpr size_t kLongest = 400;
  return {id, text.substr(0, kLongest), detail, {source, facts::Strength::kOutput}};
}

facts::Sign quoting(const char* source, const char* id, const std::string& message) {
  return sign_from(source, id, knowledge::without_secrets(message));
}

bool wants_gpu(const Json& pod) { return !gpu_requests(pod).empty() || has_claims(pod); }

// Without what the scheduler adds on making room, which repeats every node.
std::string refusal_of(const Json& pod) {
  const Json& scheduled = entry_with(list_at(pod, {"status", "conditions"}), "type", "PodScheduled");
  const std::string message = text_at(scheduled, {"status"}) == "False" ? text_at(scheduled, {"message"}) : "";
  return message.substr(0, std::min({message.find(" preemption:"), message.find(" no new claims to deallocate"),
                                     message.find(" still not schedulable")}));
}

std::time_t time_of(const Json& event) {
  return std::max({time_at(event, {"lastTimestamp"}), time_at(event, {"eventTime"}),
                   time_at(event, {"series", "lastObservedTime"})});
}

// The last word of cluster-autoscaler or of Karpenter.
std::optional<facts::Sign> autoscalers_word(const Json& events) {
  // cluster-autoscaler gives a node up after this long.
  constexpr std::time_t kLongestStart = 15 * 60;
  std::optional<facts::Sign> word;
  std::time_t said = 0;
  // The events tell the time too, should our clock be slow.
  std::time_t latest = std::time(nullptr);
  for (const Json& event : events) {
    latest = std::max(latest, time_of(event));
    const std::string reason = text_at(event, {"reason"});
    const std::string message = text_at(event, {"message"});
    const bool starts = reason == "TriggeredScaleUp" ||
                        (reason == "Nominated" && base::contains_any(message, {"nodeclaim/", "machine/"}));
    const bool declines = base::is_one_of(reason, {"NotTriggerScaleUp", "FailedScaleUp"}) ||
                          (reason == "FailedScheduling" && message.starts_with("Failed to schedule pod"));
    if ((!starts && !declines) || time_of(event) < said) continue;
    said = time_of(event);
    word = quoting("events", starts ? "node-being-started" : "scale-up-declined", message);
  }
  if (word && word->id == "node-being-started" && said > 0 && latest - said > kLongestStart) return std::nullopt;
  return word;
}

// How many nodes the scheduler found short of the resource: "3 Insufficient nvidia.com/gpu".
int counted_short(const std::string& refusal, const std::string& resource) {
  const size_t end = refusal.find("Insufficient " + resource);
  if (end == std::string::npos) return 0;
  const Words before = base::words(std::string_view(refusal).substr(0, end));
  return before.empty() ? kLargestAmount : base::leading_int(before.back()).value_or(kLargestAmount);
}

bool names_other_resource(const std::string& refusal) {
  return base::contains_any(
      refusal, {"Insufficient cpu", "Insufficient memory", "Insufficient ephemeral-storage", "Insufficient hugepages",
                "Too many pods", "olume", "anti-affinity", "pod affinity", "topology spread", "free ports"});
}

// How many it has when all is well. 0 if it does not say.
int size_of(const Json& node, const std::string& resource) {
  if (const int listed = capacity(node, resource); listed > 0 || resource != kWholeGpu) return listed;
  const std::int64_t turns = std::max(amount_at(node, {"metadata", "labels", "nvidia.com/gpu.replicas"}), 1);
  return static_cast<int>(std::min<std::int64_t>(count_gpus(node) * turns, kLargestAmount));
}

// Whether a node could hold the pod once it is mended.
enum class Room { kEnough, kUnknown, kTooLittle };

class Placement {
 public:
  Placement(const Json& pod, const Json& nodes, const std::set<std::string>& with_claims)
      : spec_(at(pod, {"spec"})),
        nodes_(nodes),
        with_claims_(with_claims),
        requests_(gpu_requests(pod)),
        refusal_(refusal_of(pod)),
        waits_for_claim_(base::contains_any(
            base::lower(refusal_), {"cannot allocate all claims", "resourceclaim", "resource claim", "device class"})) {
  }

  Signs signs() const {
    const Json* nearest = nullptr;
    std::tuple<bool, Room, size_t, bool, int> least;
    int fitting = 0;
    for (const Json& node : nodes_) {
      if (!has_gpus(node) && !with_claims_.contains(name_of(node))) continue;
      // The user meant the nodes that the pod selects, whatever else is wrong with them.
      const size_t count = obstacles(node).size();
      const std::tuple distance(!unmet_selection(spec_, node).empty(), room_on(node), count,
                                !why_out_of_service(node, tolerations()).empty(),
                                requests_.empty() ? 0 : -allocatable(node, requests_.begin()->first));
      fitting += count == 0 ? 1 : 0;
      if (nearest == nullptr || distance < least) std::tie(nearest, least) = std::pair(&node, distance);
    }
    if (fitting > 0) return though_nodes_fit(fitting);
    if (nearest == nullptr || (std::get<0>(least) && may_select_unmarked_gpus())) return without_gpu_nodes();
    Signs found = obstacles(*nearest);
    // The scheduler stops at such a volume before it looks at any node.
    if (base::contains(base::lower(refusal_), "persistentvolumeclaim") && names_only_other())
      found.push_back(other_resource());
    found.push_back(sign_from("nodes", "pod-node", "the nearest node", name_of(*nearest)));
    return found;
  }

 private:
  const Json& tolerations() const { return at(spec_, {"tolerations"}); }

  facts::Sign other_resource() const { return quoting("status", "node-lacks-other-resource", refusal_); }

  bool names_only_other() const {
    return names_other_resource(refusal_) && std::ranges::none_of(requests_, [&](const auto& request) {
             return base::contains(refusal_, request.first);
           });
  }

  // A node that does not say is as large as the others of its type.
  int likely_size(const Json& node, const std::string& resource) const {
    const auto type_of = [](const Json& one) {
      return text_at(one, {"metadata", "labels", "node.kubernetes.io/instance-type"});
    };
    int size = size_of(node, resource);
    const std::string type = type_of(node);
    if (size > 0 || type.empty()) return size;
    for (const Json& other : nodes_) {
      if (type_of(other) == type) size = std::max(size, size_of(other, resource));
    }
    return size;
  }

  Room room_on(const Json& node) const {
    const bool offers_some = !offered_gpu_resources(node).empty() || with_claims_.contains(name_of(node));
    Room room = Room::kEnough;
    for (const auto& [resource, amount] : requests_) {
      const int size =
          offers_some ? std::max(capacity(node, resource), allocatable(node, resource)) : likely_size(node, resource);
      if (size < amount) room = std::max(room, size == 0 && !offers_some ? Room::kUnknown : Room::kTooLittle);
    }
    return room;
  }

  Signs obstacles(const Json& node) const {
    const std::string name = name_of(node);
    Signs found;
    if (const std::string unmet = unmet_selection(spec_, node); !unmet.empty())
      found.push_back(
          sign_from("nodes", "node-not-selected", fmt::format("{} has GPUs, but the pod's {}", name, unmet)));
    if (const std::string why = why_out_of_service(node, tolerations()); !why.empty()) {
      // Its other taints and its offer may change by the time that it is back.
      found.push_back(sign_from("nodes", "node-out-of-service", fmt::format("{} has GPUs, but {}", name, why)));
      return found;
    }
    Words taints;
    for (const Json& taint : untolerated_taints(node, tolerations())) taints.push_back(taint_text(taint));
    if (!taints.empty())
      found.push_back(sign_from(
          "nodes", "taint-not-tolerated",
          fmt::format("{} has GPUs, but the pod does not tolerate its taint {}", name, base::join(taints, ", ")),
          base::join(taints, " ")));
    for (const auto& [resource, amount] : requests_) {
      // A device class may serve a plain request too, and the scheduler then speaks of claims.
      if (allocatable(node, resource) >= amount || (waits_for_claim_ && with_claims_.contains(name))) continue;
      found.push_back(shortfall(node, resource, amount));
      break;
    }
    return found;
  }

  facts::Sign shortfall(const Json& node, const std::string& resource, int amount) const {
    const std::string name = name_of(node);
    const std::string asked = fmt::format("the pod asks for {} {}, and {}", amount, resource, name);
    if (const int has = allocatable(node, resource); has > 0) {
      if (capacity(node, resource) >= amount)
        return sign_from("nodes", "node-has-unhealthy-gpus", asked + " has " + unhealthy_devices(node));
      return sign_from("nodes", "node-has-too-few-gpus", fmt::format("{} has {} in all", asked, has),
                       fmt::format("{}: {}", resource, has));
    }
    if (const Words offered = offered_gpu_resources(node); !offered.empty())
      return sign_from("nodes", "node-offers-other-name", asked + " offers " + base::join(offered, ", "),
                       offered.front());
    if (with_claims_.contains(name))
      return sign_from("nodes", "node-offers-other-name", asked + " gives its GPUs by resource claims (DRA)");
    const std::string why = reason_to_offer_none(node);
    return sign_from("nodes", "no-node-offers-gpus",
                     name + " has GPUs, but offers none" + (why.empty() ? "" : ": " + why));
  }

  bool is_open(const Json& node) const {
    return unmet_selection(spec_, node).empty() && why_out_of_service(node, tolerations()).empty() &&
           untolerated_taints(node, tolerations()).empty();
  }

  // Where no label marks the GPU nodes, one whose device plugin never started looks like any other node.
  bool may_select_unmarked_gpus() const {
    return std::ranges::none_of(nodes_, is_labelled_gpu_node) &&
           std::ranges::any_of(nodes_, [&](const Json& node) { return unmet_selection(spec_, node).empty(); });
  }

  Signs without_gpu_nodes() const {
    if (waits_for_claim_) return {quoting("status", "claim-not-allocated", refusal_)};
    if (names_only_other()) return {other_resource()};
    if (requests_.empty()) return {};
    return {sign_from("nodes", "no-node-offers-gpus",
                      fmt::format("of {} node(s), none that it may use offers GPUs", nodes_.size()), "no GPU node")};
  }

  Signs though_nodes_fit(int fitting) const {
    if (waits_for_claim_) return {quoting("status", "claim-not-allocated", refusal_)};
    const bool names_other = names_other_resource(refusal_);
    for (const auto& request : requests_) {
      // The scheduler counts the nodes that never had as many among those that are short.
      const auto too_small = std::ranges::count_if(
          nodes_, [&](const Json& node) { return is_open(node) && allocatable(node, request.first) < request.second; });
      if (counted_short(refusal_, request.first) > (names_other ? too_small : 0))
        return {sign_from("nodes", "node-offers-gpus",
                          fmt::format("{} of {} node(s) would do, but other pods hold their {}", fitting, nodes_.size(),
                                      request.first))};
    }
    return names_other ? Signs{other_resource()} : Signs();
  }

  const Json& spec_;
  const Json& nodes_;
  const std::set<std::string>& with_claims_;
  std::map<std::string, int> requests_;
  std::string refusal_;
  bool waits_for_claim_;
};

}  // namespace

void note_waiting(const Json& pod, const Json& events, facts::Facts& facts) {
  if (!wants_gpu(pod)) return;
  Words gates;
  for (const Json& gate : list_at(pod, {"spec", "schedulingGates"})) gates.push_back(text_at(gate, {"name"}));
  if (!gates.empty())
    return facts.add_sign(sign_from("spec", "pod-gated", "its scheduling gates: " + base::join(gates, ", ")));
  if (const auto word = autoscalers_word(events)) facts.add_sign(*word);
}

void note_missing_claims(const Cluster& cluster, const Json& pod, const Limit& limit, facts::Facts& facts) {
  if (!has_claims(pod) || !refusal_of(pod).empty()) return;
  for (const Json& claim : list_at(pod, {"spec", "resourceClaims"})) {
    const bool is_made = !claim.contains("resourceClaimName");
    const std::string name = text_at(claim, {is_made ? "resourceClaimTemplateName" : "resourceClaimName"});
    const std::string object = (is_made ? "resourceclaimtemplate/" : "resourceclaim/") + name;
    std::string why;
    if (get(cluster, {object}, limit, &why).is_null() && base::contains(why, "(NotFound)"))
      return facts.add_sign(
          sign_from("spec", "claim-not-allocated", "the pod names " + object + ", which does not exist"));
  }
}

void note_placement(const Json& pod, const Json& nodes, const std::set<std::string>& with_claims, facts::Facts& facts) {
  if (!wants_gpu(pod) || refusal_of(pod).empty()) return;
  for (const facts::Sign& sign : Placement(pod, nodes, with_claims).signs()) facts.add_sign(sign);
}

}  // namespace gpuwhy::fleet
