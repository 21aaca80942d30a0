// These functions run the user's kubectl, and read its JSON without trusting its shape.
#pragma once

#include <ctime>
#include <nlohmann/json.hpp>

#include "host/fleet/cluster.h"

namespace gpuwhy::fleet {

using Json = nlohmann::json;

Words kubectl(const Cluster& cluster, const Words& arguments);
// Null if that fails, and `why` then says so.
Json get(const Cluster& cluster, const Words& what, const Limit& limit, std::string* why = nullptr);

// Null where any step is missing or of another type.
const Json& at(const Json& json, std::initializer_list<const char*> path);
std::string text_at(const Json& json, std::initializer_list<const char*> path);
const Json& list_at(const Json& json, std::initializer_list<const char*> path);
// The entry of a list whose `key` has this value.
const Json& entry_with(const Json& list, const char* key, const std::string& value);

std::string name_of(const Json& object);

constexpr int kLargestAmount = 1'000'000'000;
// A count as Kubernetes writes it, "8" or "1k". 0 if there is none.
int amount_at(const Json& json, std::initializer_list<const char*> path);
// 0 if there is none.
std::time_t time_at(const Json& json, std::initializer_list<const char*> path);

}  // namespace gpuwhy::fleet
