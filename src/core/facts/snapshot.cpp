#include "core/facts/snapshot.h"

#include <nlohmann/json.hpp>

#include "core/base/strings.h"
#include "core/facts/fields.h"

namespace gpuwhy::facts {
namespace {

using Stored = nlohmann::json;

constexpr int kDeepest = 32;
constexpr int kMostValues = 500000;
constexpr size_t kLongestList = 1024;
static_assert(kMaxSightings <= kLongestList);
constexpr size_t kLongestText = 65536;

// One overload for each shape, as in the writer.
class Reader {
 public:
  template <typename T>
  void read(const Stored& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      const Names all = names(T());
      const auto found = std::ranges::find(all, text(json));
      expect(found != all.end(), "one of its known words; a newer gpuwhy may have written it");
      value = static_cast<T>(found - all.begin());
    } else if constexpr (std::is_same_v<T, bool>) {
      expect(json.is_boolean(), "true or false");
      value = json.get<bool>();
    } else if constexpr (std::is_arithmetic_v<T>) {
      // Small enough that no rule's arithmetic can overflow.
      const double largest = std::is_floating_point_v<T> ? 1e30 : sizeof(T) > sizeof(int) ? 1e18 : 5e8;
      expect(json.is_number() && json.get<double>() <= largest &&
                 json.get<double>() >= (std::is_signed_v<T> ? -largest : 0),
             "a number in range");
      value = json.get<T>();
    } else {
      expect(json.is_object(), "an object");
      fields(value, [&](const char* key, auto&& member) { read_key(json, key, member); });
    }
  }
  void read(const Stored& json, std::string& value) { value = text(json); }
  void read(const Stored& json, base::Version& value) {
    const auto version = base::Version::parse(text(json));
    expect(version || text(json).empty(), "a version");
    value = version.value_or(base::Version());
  }
  void read(const Stored& json, base::PackageVersion& value) {
    const auto version = base::PackageVersion::parse_loosely(text(json));
    expect(version || text(json).empty(), "a version");
    value = version.value_or(base::PackageVersion()).without_local();
  }
  template <typename T>
  void read(const Stored& json, std::optional<T>& value) {
    if (!json.is_null()) read(json, value.emplace());
  }
  template <typename T>
  void read(const Stored& json, Address<T>& address) {
    if (!json.is_null()) address.value = std::strtoull(text(json).c_str(), nullptr, 16);
  }
  template <typename T>
  void read(const Stored& json, IfAny<T>& field) {
    read(json, field.value);
  }
  template <typename T>
  void read(const Stored& json, Flag<T>& flag) {
    bool is_set = false;
    read(json, is_set);
    if (is_set) flag.value = flag.when_true;
  }
  template <typename T>
  void read(const Stored& json, std::vector<T>& values) {
    expect(json.is_array() && json.size() <= kLongestList, "a list of at most 1,024");
    for (const Stored& item : json) read(item, values.emplace_back());
  }
  template <typename T, typename Order>
  void read(const Stored& json, std::map<std::string, T, Order>& values) {
    expect(json.is_object() && json.size() <= kLongestList, "an object of at most 1,024 keys");
    for (const auto& [key, item] : json.items()) read(item, values[key]);
  }
  template <typename T>
  void read(const Stored& json, Fact<T>& fact) {
    expect(json.is_array(), "a list");
    for (const Stored& item : json) {
      Observation<T> seen;
      read(item, seen.origin);
      read_key(item, "state", seen.state);
      read_key(item, "value", seen.value);
      read_key(item, "reason", seen.reason);
      fact.keep(std::move(seen));
    }
  }

 private:
  template <typename T>
  void read_key(const Stored& object, const char* key, T& member) {
    const auto found = object.find(key);
    if (found == object.end()) return;
    path_.push_back(key);
    read(*found, member);
    path_.pop_back();
  }

  const std::string& text(const Stored& json) const {
    expect(json.is_string() && json.get_ref<const std::string&>().size() <= kLongestText, "a text of at most 64 KiB");
    return json.get_ref<const std::string&>();
  }

  void expect(bool holds, const char* wanted) const {
    if (!holds) throw SnapshotError(base::join({path_.begin(), path_.end()}, ".") + " is not " + wanted);
  }

  std::vector<const char*> path_ = {"facts"};
};

constexpr std::string_view kBlank = " \t\r\n";

// The place of the first "{" that these words follow, with any white space between them.
size_t opening_with(std::string_view text, std::initializer_list<std::string_view> tokens) {
  for (size_t key = 0; (key = text.find(*tokens.begin(), key + 1)) != std::string_view::npos;) {
    size_t at = key;
    const auto comes_next = [&](std::string_view token) {
      at = std::min(text.find_first_not_of(kBlank, at), text.size());
      // Any version will do.
      const size_t length =
          token == "1" ? std::min(text.find_first_not_of("0123456789", at), text.size()) - at : token.size();
      const bool matches = token == "1" || text.substr(at).starts_with(token);
      at += length;
      return matches;
    };
    const size_t brace = text.find_last_not_of(kBlank, key - 1);
    if (brace < text.size() && text[brace] == '{' && std::ranges::all_of(tokens, comes_next)) return brace;
  }
  return std::string_view::npos;
}

// Also holds it to the limits, as the parser's own way to watch the depth takes quadratic time.
size_t length_of_document(std::string_view text) {
  int depth = 0;
  int values = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    is_quoted ^= c == '"';
    if (is_quoted) continue;
    depth += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
    if (depth > kDeepest) throw SnapshotError("it is nested deeper than 32 levels");
    if (c == ',' && ++values > kMostValues) throw SnapshotError("it has more than 500,000 values");
    if (depth == 0) return at + 1;
  }
  return text.size();
}

}  // namespace

size_t snapshot_start(std::string_view text, bool is_first) {
  const size_t marked = std::min(opening_with(text, {"\"format\"", ":", "\"gpuwhy-snapshot\""}),
                                 opening_with(text, {"\"schema\"", ":", "1", ",", "\"status\"", ":"}));
  size_t start = text.find_first_not_of(kBlank, text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  if (start < text.size() && text.substr(start).starts_with("```"))
    start = text.find_first_not_of(kBlank, text.find('\n', start));
  // One whose keys were sorted is known only by its facts.
  const bool is_sorted = is_first && start < text.size() && text[start] == '{' &&
                         base::contains(text.substr(0, marked), "\"module_blacklist\"");
  return is_sorted ? start : marked;
}

bool is_snapshot(std::string_view start) { return snapshot_start(start) != std::string_view::npos; }

std::string_view snapshot_within(std::string_view text) {
  text.remove_prefix(std::min(snapshot_start(text), text.size()));
  return text.substr(0, length_of_document(text));
}

Facts parse_snapshot(std::string_view text) {
  Stored document;
  try {
    document = Stored::parse(text);
  } catch (const Stored::parse_error& error) {
    const auto line = std::ranges::count(text.substr(0, error.byte), '\n') + 1;
    throw SnapshotError(error.byte > text.size() ? "it is cut short"
                                                 : "its JSON is damaged on line " + std::to_string(line));
  } catch (const Stored::exception&) {
    throw SnapshotError("it has a number out of range");
  }
  const Stored version =
      document.is_object() ? document.value("version", document.value("schema", Stored())) : Stored();
  if (!version.is_number_integer() || version < 1) throw SnapshotError("it has no version");
  if (version > kSnapshotVersion)
    throw SnapshotError("it has version " + version.dump() + ", and this gpuwhy reads up to 1: take a newer gpuwhy");
  if (document["facts"].contains("plans")) throw SnapshotError("it is a report of lint, which has no machine's facts");
  if (!document["facts"].contains("live")) throw SnapshotError("it has no facts");
  Facts facts;
  Reader().read(document["facts"], facts);
  if (std::ranges::any_of(facts.driver.device_nodes, [](const DeviceNode& node) { return node.path.empty(); }))
    throw SnapshotError("a device node has no path");
  return facts;
}

}  // namespace gpuwhy::facts
