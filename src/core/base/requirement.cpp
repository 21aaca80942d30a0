#include "core/base/requirement.h"

#include "core/base/strings.h"

namespace gpuwhy::base {
namespace {

bool is_name_character(char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.'; }

using Bound = Requirement::Bound;

std::optional<Bound> parse_bound(std::string_view text) {
  const size_t start = std::min(text.find_first_not_of("<>=!~"), text.size());
  const std::string relation(text.substr(0, start));
  text.remove_prefix(start);
  if (relation == "===" && !text.empty())
    return Bound{relation, PackageVersion::parse(text).value_or(PackageVersion()), false, std::string(text)};
  const bool is_prefix = text.ends_with(".*");
  const auto version = PackageVersion::parse_loosely(text.substr(0, text.size() - (is_prefix ? 2 : 0)));
  if (!version || !is_one_of(relation, {"==", "!=", "<", "<=", ">", ">=", "~="})) return std::nullopt;
  return Bound{relation, *version, is_prefix};
}

bool meets(const PackageVersion& version, const Bound& bound) {
  if (bound.relation == "===") return version.text() == lower(bound.literal);
  const PackageVersion& limit = bound.version;
  const std::strong_ordering order = version.compare_without_local(limit);
  const bool is_equal = bound.is_prefix     ? version.begins_like(limit)
                        : limit.has_local() ? version == limit
                                            : std::is_eq(order);
  if (bound.relation == "==") return is_equal;
  if (bound.relation == "!=") return !is_equal;
  if (bound.relation == "~=") return std::is_gteq(order) && version.begins_like(limit, 1);
  if (bound.is_prefix && is_equal) return bound.relation.ends_with('=');
  if (bound.relation == "<") return version.is_clearly_before(limit);
  if (bound.relation == ">") return version.is_clearly_after(limit);
  return bound.relation == "<=" ? std::is_lteq(order) : std::is_gteq(order);
}

bool is_pin(const Bound& bound) { return bound.relation.starts_with("==") && !bound.is_prefix; }

}  // namespace

std::string package_name(std::string_view spelling) { return join(words(lower(spelling), "-_."), "-"); }

std::optional<Requirement> Requirement::parse(std::string_view text) {
  Requirement requirement;
  if (const size_t semicolon = text.find(';'); semicolon != std::string_view::npos) {
    requirement.marker = trim(text.substr(semicolon + 1));
    text = text.substr(0, semicolon);
  }
  text = trim(text);
  const size_t length = std::find_if_not(text.begin(), text.end(), is_name_character) - text.begin();
  if (length == 0 || !(is_letter(text.front()) || is_digit(text.front()))) return std::nullopt;
  requirement.name = package_name(text.substr(0, length));
  text = trim(text.substr(length));
  if (text.starts_with('[')) {
    const size_t end = text.find(']');
    if (end == std::string_view::npos) return std::nullopt;
    for (const std::string& extra : words(text.substr(1, end - 1), ", "))
      requirement.extras.push_back(package_name(extra));
    text.remove_prefix(end + 1);
  }
  for (const std::string& piece : words(join(words(text, " \t()"), ""), ",")) {
    const auto bound = parse_bound(piece);
    if (!bound) return std::nullopt;
    requirement.bounds.push_back(*bound);
    if (bound->relation != "!=" && bound->version.has_local()) requirement.build = bound->version.local();
  }
  return requirement;
}

bool Requirement::allows(const PackageVersion& version) const {
  return std::ranges::all_of(bounds, [&](const Bound& bound) { return meets(version, bound); });
}

bool Requirement::allows_a_build_of(const PackageVersion& version) const {
  return std::ranges::all_of(bounds, [&](const Bound& bound) {
    return is_pin(bound) && bound.version.has_local() ? meets(version.with_local(bound.version.local()), bound)
                                                      : meets(version, bound);
  });
}

bool Requirement::selects_a_build_of(const PackageVersion& version) const {
  const auto names_prerelease = [](const Bound& bound) {
    return bound.relation != "!=" && bound.version.is_prerelease();
  };
  return allows_a_build_of(version) && (!version.is_prerelease() || std::ranges::any_of(bounds, names_prerelease));
}

bool Requirement::allows_number_of(const PackageVersion& version) const {
  return std::ranges::all_of(bounds, [&](const Bound& bound) {
    return meets(PackageVersion(version.number()),
                 {is_pin(bound) ? "==" : bound.relation, PackageVersion(bound.version.number()), bound.is_prefix});
  });
}

bool Requirement::is_capped() const {
  return std::ranges::any_of(bounds, [](const Bound& bound) {
    return is_one_of(bound.relation, {"==", "===", "<", "<=", "~="});
  });
}

std::optional<PackageVersion> Requirement::pin() const {
  const auto bound = std::ranges::find_if(bounds, is_pin);
  return bound == bounds.end() ? std::nullopt : std::optional(bound->version.without_local());
}

std::optional<PackageVersion> Requirement::lowest() const {
  for (const Bound& bound : bounds) {
    if (is_one_of(bound.relation, {"==", "===", ">=", ">", "~="})) return bound.version.without_local();
  }
  return std::nullopt;
}

std::string Requirement::text() const {
  std::vector<std::string> parts;
  parts.reserve(bounds.size());
  for (const Bound& bound : bounds) {
    parts.push_back(bound.relation + (bound.literal.empty() ? bound.version.text() : bound.literal) +
                    (bound.is_prefix ? ".*" : ""));
  }
  return name + (extras.empty() ? "" : "[" + join(extras, ",") + "]") + join(parts, ",");
}

}  // namespace gpuwhy::base
