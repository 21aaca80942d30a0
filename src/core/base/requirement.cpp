#include "core/base/requirement.h"

#include "core/base/strings.h"

namespace gpuwhy::base {
namespace {

bool is_name_character(char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.'; }

// True if `version` starts with the parts of `prefix`.
bool lies_within(const Version& version, std::string_view prefix) {
  return (version.text() + ".0.0.0.").starts_with(std::string(prefix) + ".");
}

bool meets(const Version& version, const Requirement::Bound& bound) {
  const std::string& limit = bound.version.text();
  const bool is_equal = bound.is_prefix ? lies_within(version, limit) : version == bound.version;
  if (bound.relation == "==") return is_equal;
  if (bound.relation == "!=") return !is_equal;
  if (bound.relation == "~=")
    return version >= bound.version && lies_within(version, limit.substr(0, limit.rfind('.')));
  if (is_equal) return bound.relation.ends_with('=');
  return bound.relation.starts_with('<') == (version < bound.version);
}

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
    const size_t start = std::min(piece.find_first_not_of("<>=!~"), piece.size());
    const std::string relation = piece.starts_with("===") ? "==" : piece.substr(0, start);
    const auto version = Version::parse(piece.substr(start + (piece[start] == 'v' ? 1 : 0)));
    if (!version || !is_one_of(relation, {"==", "!=", "<", "<=", ">", ">=", "~="})) return std::nullopt;
    requirement.bounds.push_back({relation, *version, piece.ends_with(".*")});
    if (contains(piece, "+")) requirement.build = lower(piece.substr(piece.find('+') + 1));
  }
  return requirement;
}

bool Requirement::allows(const Version& version) const {
  return std::ranges::all_of(bounds, [&](const Bound& bound) { return meets(version, bound); });
}

bool Requirement::is_capped() const {
  return std::ranges::any_of(bounds, [](const Bound& bound) {
    return is_one_of(bound.relation, {"==", "<", "<=", "~="});
  });
}

std::optional<Version> Requirement::pin() const {
  for (const Bound& bound : bounds) {
    if (bound.relation == "==" && !bound.is_prefix) return bound.version;
  }
  return std::nullopt;
}

std::optional<Version> Requirement::lowest() const {
  for (const Bound& bound : bounds) {
    if (is_one_of(bound.relation, {"==", ">=", ">", "~="})) return bound.version;
  }
  return std::nullopt;
}

std::string Requirement::text() const {
  std::vector<std::string> parts;
  parts.reserve(bounds.size());
  for (const Bound& bound : bounds)
    parts.push_back(bound.relation + bound.version.text() + (bound.is_prefix ? ".*" : ""));
  return name + (extras.empty() ? "" : "[" + join(extras, ",") + "]") + join(parts, ",") +
         (build.empty() ? "" : "+" + build);
}

}  // namespace gpuwhy::base
