// docs/schemas/facts.schema.json is made from the list of fields. With REWRITE set, this test writes it anew.
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/facts/fields.h"
#include "support.h"

namespace gpuwhy::facts {
namespace {

using Json = nlohmann::ordered_json;

struct Schema {
  template <typename T>
  static Json of(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return {{"enum", names(value)}};
    } else if constexpr (std::is_arithmetic_v<T>) {
      return {{"type", std::is_same_v<T, bool> ? "boolean" : std::is_integral_v<T> ? "integer" : "number"}};
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, base::Version>) {
      return {{"type", "string"}};
    } else {
      Json object = {{"type", "object"}};
      fields(value, [&](const char* key, const auto& member) { object["properties"][key] = of(member); });
      return object;
    }
  }
  template <typename T>
  static Json of(const std::optional<T>& /*value*/) {
    Json schema = of(T());
    if (schema.contains("enum")) schema["enum"].push_back(nullptr);
    if (schema.contains("type")) schema["type"] = Json::array({schema["type"], "null"});
    return schema;
  }
  template <typename T>
  static Json of(const Address<T>& /*value*/) {
    return {{"type", Json::array({"string", "null"})}, {"pattern", "^0x[0-9a-f]+$"}};
  }
  template <typename T>
  static Json of(const Flag<T>& /*flag*/) {
    return of(bool());
  }
  template <typename T>
  static Json of(const std::vector<T>& /*values*/) {
    return {{"type", "array"}, {"items", of(T())}};
  }
  template <typename T, typename Order>
  static Json of(const std::map<std::string, T, Order>& /*values*/) {
    return {{"type", "object"}, {"additionalProperties", of(T())}};
  }
  template <typename T>
  static Json of(const Fact<T>& /*fact*/) {
    Json observation = of(Origin());
    observation["properties"].update({{"state", of(State())}, {"value", of(T())}, {"reason", of(std::string())}});
    return {{"type", "array"}, {"items", observation}};
  }
};

TEST(Schema, OfTheFactsIsCurrent) {
  const std::string path = FIXTURES "/../../docs/schemas/facts.schema.json";
  const Json properties = Schema::of(Facts())["properties"];
  std::string text =
      R"({"$schema": "http://json-schema.org/draft-07/schema#", "title": "gpuwhy's facts", "type": "object", "properties": {)";
  for (const auto& [key, schema] : properties.items())
    text += (text.ends_with('{') ? "\n" : ",\n") + Json(key).dump() + ": " + schema.dump();
  text += "\n}}\n";
  if (std::getenv("REWRITE") != nullptr) std::ofstream(path) << text;
  EXPECT_TRUE(os::Root().read(path).text == text) << "run this test with REWRITE=1";
}

}  // namespace
}  // namespace gpuwhy::facts
