// libFuzzer's entry. READER in the environment chooses what is fuzzed.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include <nlohmann/json.hpp>
#include <random>

#include "core/knowledge/signs.h"
#include "feed.h"

namespace {

using Json = nlohmann::json;

std::string_view reader() {
  const char* name = std::getenv("READER");
  return name == nullptr ? "" : name;
}

void list_values(Json& json, std::vector<Json*>& values) {
  values.push_back(&json);
  if (!json.is_structured()) return;
  for (Json& member : json) list_values(member, values);
}

// Random bytes seldom stay JSON, and the rules behind the reader must also bear facts that contradict each other.
void change_a_value(Json& document, std::minstd_rand& random) {
  std::vector<Json*> values;
  list_values(document, values);
  Json& value = *values[random() % values.size()];
  const Json other = *values[random() % values.size()];
  if (value.is_array() && !value.empty() && random() % 2 == 0) {
    value.push_back(Json(value[random() % value.size()]));
  } else if (value.is_structured() && !value.empty()) {
    value.erase(std::next(value.begin(), static_cast<long>(random() % value.size())));
  } else if (value.is_boolean()) {
    value = !value.get<bool>();
  } else if (value.is_number() || (value.is_null() && !other.is_string())) {
    value = std::array{0, -1, 1, 7, 500000000, -500000000}.at(random() % 6);
  } else if (random() % 3 == 0) {
    value = gpuwhy::knowledge::sign_kinds().at(random() % gpuwhy::knowledge::sign_kinds().size()).id;
  } else {
    value = other.is_string() ? other : Json("");
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(std::uint8_t* data, size_t size, size_t room);

extern "C" size_t LLVMFuzzerCustomMutator(std::uint8_t* data, size_t size, size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  Json document = reader() == "snapshot" && seed % 4 != 0 ? Json::parse(data, data + size, nullptr, false) : Json();
  if (!document.is_object()) return LLVMFuzzerMutate(data, size, room);
  change_a_value(document, random);
  return document.dump().copy(reinterpret_cast<char*>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  const std::string output = gpuwhy::feed(reader(), {reinterpret_cast<const char*>(data), size});
  // Nothing in an input may reach the terminal as a control character.
  if (std::ranges::any_of(output, [](char c) { return (c >= 0 && c < ' ' && c != '\n') || c == '\x7f'; })) std::abort();
  return 0;
}
// NOLINTEND(readability-identifier-naming)
