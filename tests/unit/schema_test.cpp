// docs/schemas/facts.schema.json is made from the list of fields. With REWRITE set, this test writes it anew.
#include <cxxabi.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/base/strings.h"
#include "core/facts/fields.h"
#include "support.h"

namespace gpuwhy::facts {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
std::string name_of_type() {
  char* full = abi::__cxa_demangle(typeid(T).name(), nullptr, nullptr, nullptr);
  std::string name = std::strrchr(full, ':') + 1;
  std::free(full);
  return name;
}

// Each struct and enumeration is defined once, under its name in the code.
struct Schema {
  Json definitions;

  template <typename T>
  Json of(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return define(name_of_type<T>(), {{"enum", names(value)}});
    } else if constexpr (std::is_arithmetic_v<T>) {
      return {{"type", std::is_same_v<T, bool> ? "boolean" : std::is_integral_v<T> ? "integer" : "number"}};
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, base::Version> ||
                         std::is_same_v<T, base::PackageVersion>) {
      return {{"type", "string"}};
    } else {
      return define(name_of_type<T>(), object_of(value));
    }
  }
  template <typename T>
  Json of(const std::optional<T>& /*value*/) {
    Json schema = of(T());
    if (schema.contains("$ref")) return {{"anyOf", Json::array({schema, {{"type", "null"}}})}};
    schema["type"] = Json::array({schema["type"], "null"});
    return schema;
  }
  template <typename T>
  Json of(const Address<T>& /*value*/) {
    return {{"type", Json::array({"string", "null"})}, {"pattern", "^0x[0-9a-f]+$"}};
  }
  template <typename T>
  Json of(const IfAny<T>& field) {
    return of(field.value);
  }
  template <typename T>
  Json of(const Flag<T>& /*flag*/) {
    return of(bool());
  }
  template <typename T>
  Json of(const std::vector<T>& /*values*/) {
    return {{"type", "array"}, {"items", of(T())}};
  }
  template <typename T, typename Order>
  Json of(const std::map<std::string, T, Order>& /*values*/) {
    return {{"type", "object"}, {"additionalProperties", of(T())}};
  }
  template <typename T>
  Json of(const Fact<T>& /*fact*/) {
    Json observation = object_of(Origin());
    observation["properties"].update({{"state", of(State())}, {"reason", of(std::string())}});
    const Json items = {{"allOf", Json::array({define("Observation", observation)})},
                        {"properties", {{"value", of(T())}}}};
    return {{"type", "array"}, {"items", items}};
  }

  template <typename T>
  Json object_of(const T& value) {
    Json properties;
    fields(value, [&](const char* key, const auto& member) { properties[key] = of(member); });
    return {{"type", "object"}, {"properties", properties}};
  }
  Json define(const std::string& name, const Json& schema) {
    EXPECT_TRUE(definitions.emplace(name, Json(schema)).first.value() == schema) << "two types are named " << name;
    return {{"$ref", "#/$defs/" + name}};
  }
};

// Each property gets one line.
std::string laid_out(const Json& object, const std::string& indent, bool holds_properties = false) {
  std::vector<std::string> lines;
  for (const auto& [key, value] : object.items()) {
    const bool is_spread = !holds_properties && (key == "properties" || key == "$defs" || value.contains("properties"));
    lines.push_back(indent + "  " + Json(key).dump() + ": " +
                    (is_spread ? laid_out(value, indent + "  ", key == "properties") : value.dump()));
  }
  return "{\n" + base::join(lines, ",\n") + "\n" + indent + "}";
}

TEST(Schema, OfTheFactsIsCurrent) {
  const std::string path = FIXTURES "/../../docs/schemas/facts.schema.json";
  Schema schema;
  Json document = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "gpuwhy's facts"}};
  document.update(schema.object_of(Facts()));
  document["$defs"] = schema.definitions;
  const std::string text = laid_out(document, "") + "\n";
  if (std::getenv("REWRITE") != nullptr) std::ofstream(path) << text;
  EXPECT_TRUE(os::Root().read(path).text == text) << "run this test with REWRITE=1";
}

}  // namespace
}  // namespace gpuwhy::facts
