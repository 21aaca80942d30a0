#include "host/fleet/kubectl.h"

#include "core/base/strings.h"

namespace gpuwhy::fleet {
namespace {

const Json& none() {
  static const Json null;
  return null;
}

}  // namespace

Words kubectl(const Cluster& cluster, const Words& arguments) {
  Words command = {"kubectl"};
  if (!cluster.context.empty()) command.push_back("--context=" + cluster.context);
  if (!cluster.namespace_name.empty()) command.push_back("--namespace=" + cluster.namespace_name);
  return command + arguments;
}

Json get(const Cluster& cluster, const Words& what, const Limit& limit, std::string* why) {
  const ToolResult result = run_tool(kubectl(cluster, Words{"get", "--output=json"} + what), limit);
  Json json = Json::parse(result.output, nullptr, false);
  if (result.is_ok() && json.is_object()) return json;
  if (why != nullptr) *why = result.is_ok() ? "kubectl gave no JSON" : result.reason();
  return {};
}

const Json& at(const Json& json, std::initializer_list<const char*> path) {
  const Json* node = &json;
  for (const char* key : path) node = node->contains(key) ? &(*node)[key] : &none();
  return *node;
}

std::string text_at(const Json& json, std::initializer_list<const char*> path) {
  const Json& node = at(json, path);
  return node.is_string() ? node.get<std::string>() : node.is_primitive() && !node.is_null() ? node.dump() : "";
}

const Json& list_at(const Json& json, std::initializer_list<const char*> path) {
  return at(json, path).is_array() ? at(json, path) : none();
}

const Json& entry_with(const Json& list, const char* key, const std::string& value) {
  for (const Json& entry : list) {
    if (text_at(entry, {key}) == value) return entry;
  }
  return none();
}

std::string name_of(const Json& object) { return text_at(object, {"metadata", "name"}); }

int amount_at(const Json& json, std::initializer_list<const char*> path) {
  const std::string text = text_at(json, path);
  const auto bounded = [](std::int64_t amount) { return std::clamp<std::int64_t>(amount, 0, kLargestAmount); };
  return static_cast<int>(bounded(bounded(base::leading_number(text).value_or(0)) * (text.ends_with('k') ? 1000 : 1)));
}

std::time_t time_at(const Json& json, std::initializer_list<const char*> path) {
  std::tm parts{};
  return strptime(text_at(json, path).c_str(), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr ? 0 : timegm(&parts);
}

}  // namespace gpuwhy::fleet
