#include "core/facts/json.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/facts/fields.h"

namespace gpuwhy::facts {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
constexpr bool is_if_any(const T& /*member*/) {
  return false;
}
template <typename T>
constexpr bool is_if_any(const IfAny<T>& /*member*/) {
  return true;
}

// One overload for each shape, as members so that they can call each other in any order.
struct Writer {
  template <typename T>
  static Json of(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return names(value).at(static_cast<size_t>(value));
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      return value;
    } else {
      Json json = Json::object();
      fields(value, [&](const char* key, const auto& member) {
        Json written = of(member);
        // A GPU lists only what was seen of it.
        const bool may_be_left_out = std::is_same_v<T, Gpu> || is_if_any(member);
        if (!may_be_left_out || !written.is_null()) json[key] = std::move(written);
      });
      if constexpr (std::is_same_v<T, Experiment>) json["cured"] = value.cured();
      return json;
    }
  }
  template <typename T>
  static Json of(const std::optional<T>& value) {
    return value ? of(*value) : Json();
  }
  template <typename T>
  static Json of(const Address<T>& address) {
    return address.value ? Json(fmt::format("{:#x}", *address.value)) : Json();
  }
  template <typename T>
  static Json of(const IfAny<T>& field) {
    if constexpr (std::ranges::range<T>) {
      if (field.value.empty()) return {};
    }
    return of(field.value);
  }
  template <typename T>
  static Json of(const Flag<T>& flag) {
    return flag.value == flag.when_true;
  }
  template <typename T>
  static Json of(const std::vector<T>& values) {
    Json list = Json::array();
    for (const T& value : values) list.push_back(of(value));
    return list;
  }
  template <typename T, typename Order>
  static Json of(const std::map<std::string, T, Order>& values) {
    Json object = Json::object();
    for (const auto& [key, value] : values) object[key] = of(value);
    return object;
  }
  template <typename T>
  static Json of(const Fact<T>& fact) {
    return of(fact.observations());
  }
  template <typename T>
  static Json of(const Observation<T>& seen) {
    Json json = {{"state", of(seen.state)}};
    if (seen.state == State::kKnown) json["value"] = of(seen.value);
    if (seen.state == State::kUnknown) json["reason"] = seen.reason;
    json.update(of(seen.origin));
    return json;
  }
  static Json of(const base::Version& version) { return version.text(); }
  static Json of(const base::PackageVersion& version) { return version.text(); }
};

}  // namespace

Json as_json(const Facts& facts) { return Writer::of(facts); }

}  // namespace gpuwhy::facts
