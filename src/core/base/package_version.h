// A PackageVersion is the version of a Python package, as PEP 440 defines it: 2.1.2, 2.1.0a0+32f93b1, 1!2.0.post1.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/base/version.h"

namespace gpuwhy::base {

class PackageVersion {
 public:
  // One that is not known. It has no text, and counts as 0.
  PackageVersion() = default;
  explicit PackageVersion(const Version& number);

  // The whole text must be a version, in any spelling that PEP 440 allows.
  static std::optional<PackageVersion> parse(std::string_view text);
  // For what people and old tools write. Of a text that is no version, it takes the dotted number at the start.
  static std::optional<PackageVersion> parse_loosely(std::string_view text);

  bool is_known() const { return !release_.empty(); }
  // True for an alpha, a beta, a release candidate or a development release.
  bool is_prerelease() const { return pre_ || dev_; }
  // The dotted number alone, by which the tables go: 2.1.0 of 2.1.0a0+32f93b1.
  const Version& number() const { return number_; }
  // Its first two parts: 2.1.
  Version release() const { return number().release(); }
  // What follows the plus: "cu121".
  std::string local() const;
  bool has_local() const { return !local_.empty(); }
  PackageVersion with_local(std::string_view local) const;
  PackageVersion without_local() const { return with_local(""); }
  // In the normal spelling.
  std::string text() const;

  // True if it has the epoch of `other`, and its numbers but for the last `left_out`: 2.1.3rc1 begins like 2.1.
  bool begins_like(const PackageVersion& other, size_t left_out = 0) const;
  // "<V" and ">V" of PEP 440. Neither takes a pre-release, post-release or local version that belongs to V itself.
  bool is_clearly_before(const PackageVersion& limit) const;
  bool is_clearly_after(const PackageVersion& limit) const;

  std::strong_ordering compare_without_local(const PackageVersion& other) const;
  bool operator==(const PackageVersion& other) const { return std::is_eq(*this <=> other); }
  std::strong_ordering operator<=>(const PackageVersion& other) const;

 private:
  friend class PackageVersionParser;

  // A number of any size, or a word of a local version. Words come before numbers.
  struct Part {
    size_t digits = 0;  // 0 for a word
    std::string text;   // without leading zeros

    bool operator==(const Part&) const = default;
    std::strong_ordering operator<=>(const Part& other) const {
      return std::tie(digits, text) <=> std::tie(other.digits, other.text);
    }
  };
  struct Prerelease {
    std::string phase;  // "a", "b" or "rc", which sort as they follow each other
    Part number;

    bool operator==(const Prerelease&) const = default;
    std::strong_ordering operator<=>(const Prerelease& other) const {
      return std::tie(phase, number) <=> std::tie(other.phase, other.number);
    }
  };

  static const Part& zero();
  // Missing ones count as 0.
  const Part& release_part(size_t index) const { return index < release_.size() ? release_[index] : zero(); }
  std::strong_ordering compare_numbers(const PackageVersion& other, size_t parts) const;
  std::strong_ordering compare_numbers(const PackageVersion& other) const;

  Part epoch_ = zero();
  std::vector<Part> release_;
  std::optional<Prerelease> pre_;
  std::optional<Part> post_;
  std::optional<Part> dev_;
  std::vector<Part> local_;
  Version number_;  // the same as `release_`, kept because each look into a table needs it for every row
};

}  // namespace gpuwhy::base
