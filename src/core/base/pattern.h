// These classes match text. They ignore ASCII case and take linear time.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace gpuwhy::base {

constexpr bool same_letter(char seen, char wanted_lower) {
  return seen == wanted_lower || (seen >= 'A' && seen <= 'Z' && seen + ('a' - 'A') == wanted_lower);
}

struct Match {
  std::vector<std::string_view> groups;  // the whole match first
  size_t begin = 0;
  size_t end = 0;

  std::string_view operator[](size_t group) const { return groups[group]; }
  std::string text(size_t group) const { return std::string(groups[group]); }
  // The first group that caught anything.
  std::string_view caught() const;
};

// Compiled at its first use: most are never needed.
class Regex {
 public:
  explicit Regex(std::string source) : source_(std::move(source)) {}

  std::optional<Match> find(std::string_view text, size_t from = 0) const;
  bool matches(std::string_view text) const;
  const std::string& source() const { return source_; }

 private:
  const re2::RE2& compiled() const;
  // False only if it is not yet compiled, and the text lacks a word that it needs.
  bool is_worth_trying(std::string_view text) const;

  std::string source_;
  mutable std::shared_ptr<re2::RE2> compiled_;
  mutable std::optional<std::vector<std::vector<std::string>>> required_;
  mutable int tries_ = 0;
};

// Plain text, or a regex in which <<this>> marks literal text. Every match must hold one of the marked literals.
class Pattern {
 public:
  explicit Pattern(std::string_view source);

  const std::vector<std::string>& literals() const { return literals_; }
  std::optional<Match> find(std::string_view text, size_t from = 0) const;
  // Null for plain text.
  const Regex* regex() const { return regex_ ? &*regex_ : nullptr; }
  // True if it may skip over any text, and so could match across two unrelated lines.
  bool has_gap() const;

 private:
  std::vector<std::string> literals_;
  std::optional<Regex> regex_;
};

}  // namespace gpuwhy::base
