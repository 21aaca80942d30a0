#include "host/fleet/node_choice.h"

#include <fmt/format.h>

#include "core/base/strings.h"

namespace gpuwhy::fleet {
namespace {

bool compares(const std::string& relation, const std::string& left, const std::string& right) {
  const auto first = base::leading_number(left);
  const auto second = base::leading_number(right);
  return first && second && ((relation == "Gt" && *first > *second) || (relation == "Lt" && *first < *second));
}

// Empty if the labels meet it.
std::string unmet_requirement(const Json& requirement, const Json& labels) {
  const std::string key = text_at(requirement, {"key"});
  const std::string relation = text_at(requirement, {"operator"});
  Words values;
  for (const Json& value : list_at(requirement, {"values"})) values.push_back(text_at(value, {}));
  const bool exists = labels.contains(key);
  const std::string value = text_at(labels, {key.c_str()});
  const bool is_listed = exists && base::includes(values, value);
  const bool is_met = relation == "In"             ? is_listed
                      : relation == "NotIn"        ? !is_listed
                      : relation == "Exists"       ? exists
                      : relation == "DoesNotExist" ? !exists
                                                   : values.size() == 1 && compares(relation, value, values.front());
  if (is_met) return "";
  const std::string wanted =
      relation == "In" && values.size() == 1
          ? key + "=" + values.front()
          : fmt::format("{} {}{}", key, relation, values.empty() ? "" : " (" + base::join(values, ", ") + ")");
  return fmt::format("{}, and it has {}", wanted, exists ? key + "=" + value : "no such label");
}

std::string unmet_term(const Json& term, const Json& node) {
  const Json fields = {{"metadata.name", name_of(node)}};
  size_t count = 0;
  for (const auto& [kind, labels] :
       {std::pair{"matchExpressions", &at(node, {"metadata", "labels"})}, std::pair{"matchFields", &fields}}) {
    for (const Json& requirement : list_at(term, {kind})) {
      ++count;
      if (std::string unmet = unmet_requirement(requirement, *labels); !unmet.empty()) return unmet;
    }
  }
  return count == 0 ? "an empty term, which no node meets" : "";
}

}  // namespace

bool tolerates(const Json& tolerations, const Json& taint) {
  return std::ranges::any_of(list_at(tolerations, {}), [&](const Json& toleration) {
    for (const char* field : {"key", "effect"}) {
      const std::string wanted = text_at(toleration, {field});
      if (!wanted.empty() && wanted != text_at(taint, {field})) return false;
    }
    const std::string relation = text_at(toleration, {"operator"});
    const std::string value = text_at(toleration, {"value"});
    if (relation.empty() || relation == "Equal") return value == text_at(taint, {"value"});
    return relation == "Exists" || compares(relation, text_at(taint, {"value"}), value);
  });
}

Json untolerated_taints(const Json& node, const Json& tolerations) {
  Json taints = Json::array();
  for (const Json& taint : list_at(node, {"spec", "taints"})) {
    if (text_at(taint, {"effect"}) != "PreferNoSchedule" && !tolerates(tolerations, taint)) taints.push_back(taint);
  }
  return taints;
}

std::string taint_text(const Json& taint) {
  const std::string value = text_at(taint, {"value"});
  return text_at(taint, {"key"}) + (value.empty() ? "" : "=" + value) + ":" + text_at(taint, {"effect"});
}

std::string unmet_selection(const Json& spec, const Json& node) {
  for (const auto& [key, value] : at(spec, {"nodeSelector"}).items()) {
    const Json requirement = {{"key", key}, {"operator", "In"}, {"values", Json::array({value})}};
    const std::string unmet = unmet_requirement(requirement, at(node, {"metadata", "labels"}));
    if (!unmet.empty()) return "nodeSelector asks for " + unmet;
  }
  std::string first;
  // One term is enough.
  for (const Json& term : list_at(
           spec, {"affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"})) {
    const std::string unmet = unmet_term(term, node);
    if (unmet.empty()) return "";
    if (first.empty()) first = "node affinity asks for " + unmet;
  }
  return first;
}

}  // namespace gpuwhy::fleet
