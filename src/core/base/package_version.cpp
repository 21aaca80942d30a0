#include "core/base/package_version.h"

#include <tuple>

#include "core/base/strings.h"

namespace gpuwhy::base {

// It reads lower-case text from left to right. A step that does not find its part leaves the text as it was.
class PackageVersionParser {
 public:
  using Part = PackageVersion::Part;

  explicit PackageVersionParser(std::string_view text) : rest_(text) {}

  static Part part_of(std::string_view text) {
    if (!std::ranges::all_of(text, is_digit)) return {0, std::string(text)};
    while (text.size() > 1 && text.front() == '0') text.remove_prefix(1);
    return {text.size(), std::string(text)};
  }

  std::optional<PackageVersion> parse() {
    PackageVersion version;
    take("v");
    auto number = take_number("");
    if (number && take("!")) {
      version.epoch_ = *number;
      number = take_number("");
    }
    std::string dotted;
    for (; number; number = take_number(".")) {
      version.release_.push_back(*number);
      dotted += number->text + ".";
    }
    version.number_ = Version::parse(dotted).value_or(Version());
    if (const auto alpha = take_suffix({"alpha", "a"})) {
      version.pre_ = {"a", *alpha};
    } else if (const auto beta = take_suffix({"beta", "b"})) {
      version.pre_ = {"b", *beta};
    } else if (const auto candidate = take_suffix({"rc", "c", "preview", "pre"})) {
      version.pre_ = {"rc", *candidate};
    }
    version.post_ = take_number("-");
    if (!version.post_) version.post_ = take_suffix({"post", "rev", "r"});
    version.dev_ = take_suffix({"dev"});
    if (take("+")) {
      do {
        const std::string_view word = take_while([](char c) { return is_digit(c) || is_letter(c); });
        if (word.empty()) return std::nullopt;
        version.local_.push_back(part_of(word));
      } while (take_separator());
    }
    return version.is_known() && rest_.empty() ? std::optional(version) : std::nullopt;
  }

 private:
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool take_separator() { return take(".") || take("-") || take("_"); }

  std::string_view take_while(bool (*fits)(char)) {
    const std::string_view run = rest_.substr(0, std::ranges::find_if_not(rest_, fits) - rest_.begin());
    rest_.remove_prefix(run.size());
    return run;
  }

  std::optional<Part> take_number(std::string_view lead) {
    if (rest_.size() <= lead.size() || !is_digit(rest_[lead.size()]) || !take(lead)) return std::nullopt;
    return part_of(take_while(is_digit));
  }

  // The number in "rc1", ".rc.1" or "-rc", where it counts as 0.
  std::optional<Part> take_suffix(std::initializer_list<std::string_view> spellings) {
    const std::string_view before = rest_;
    take_separator();
    if (std::ranges::none_of(spellings, [&](std::string_view word) { return take(word); })) {
      rest_ = before;
      return std::nullopt;
    }
    take_separator();
    return take_number("").value_or(PackageVersion::zero());
  }

  std::string_view rest_;
};

const PackageVersion::Part& PackageVersion::zero() {
  static const Part part{1, "0"};
  return part;
}

PackageVersion::PackageVersion(const Version& number) : number_(number) {
  for (const std::string& part : words(number.text(), ".")) release_.push_back(PackageVersionParser::part_of(part));
}

std::optional<PackageVersion> PackageVersion::parse(std::string_view text) {
  return PackageVersionParser(lower(trim(text))).parse();
}

std::optional<PackageVersion> PackageVersion::parse_loosely(std::string_view text) {
  if (auto version = parse(text)) return version;
  const size_t plus = std::min(text.find('+'), text.size());
  const std::string_view start = text.substr(0, plus);
  // A full stop may end the sentence.
  auto version = parse(start.substr(0, start.find_last_not_of('.') + 1));
  if (const auto number = Version::parse(start.substr(start.starts_with('v') ? 1 : 0)); number && !version)
    version = PackageVersion(*number);
  return version && plus < text.size() ? version->with_local(text.substr(plus + 1)) : version;
}

std::string PackageVersion::local() const {
  std::string dotted;
  for (const Part& part : local_) dotted += (dotted.empty() ? "" : ".") + part.text;
  return dotted;
}

PackageVersion PackageVersion::with_local(std::string_view local) const {
  PackageVersion version = *this;
  version.local_.clear();
  for (const std::string& word : words(lower(local), ".-_"))
    version.local_.push_back(PackageVersionParser::part_of(word));
  return version;
}

std::string PackageVersion::text() const {
  std::string whole = epoch_ == zero() ? "" : epoch_.text + "!";
  for (const Part& part : release_) whole += (&part == &release_.front() ? "" : ".") + part.text;
  if (pre_) whole += pre_->phase + pre_->number.text;
  if (post_) whole += ".post" + post_->text;
  if (dev_) whole += ".dev" + dev_->text;
  return local_.empty() ? whole : whole + "+" + local();
}

std::strong_ordering PackageVersion::compare_numbers(const PackageVersion& other, size_t parts) const {
  std::strong_ordering order = epoch_ <=> other.epoch_;
  for (size_t index = 0; index < parts && std::is_eq(order); ++index)
    order = release_part(index) <=> other.release_part(index);
  return order;
}

std::strong_ordering PackageVersion::compare_numbers(const PackageVersion& other) const {
  return compare_numbers(other, std::max(release_.size(), other.release_.size()));
}

std::strong_ordering PackageVersion::compare_without_local(const PackageVersion& other) const {
  // 1.0.dev1 < 1.0a1.dev1 < 1.0a1 < 1.0a1.post1 < 1.0 < 1.0.post1.dev1 < 1.0.post1
  const auto suffixes = [](const PackageVersion& version) {
    const int stage = version.pre_ ? 1 : version.dev_ && !version.post_ ? 0 : 2;
    return std::tuple(stage, version.pre_, version.post_, !version.dev_, version.dev_);
  };
  const std::strong_ordering order = compare_numbers(other);
  return std::is_eq(order) ? suffixes(*this) <=> suffixes(other) : order;
}

std::strong_ordering PackageVersion::operator<=>(const PackageVersion& other) const {
  const std::strong_ordering order = compare_without_local(other);
  return std::is_eq(order) ? local_ <=> other.local_ : order;
}

bool PackageVersion::begins_like(const PackageVersion& other, size_t left_out) const {
  return std::is_eq(compare_numbers(other, other.release_.size() - std::min(left_out, other.release_.size())));
}

bool PackageVersion::is_clearly_before(const PackageVersion& limit) const {
  if (const auto order = compare_numbers(limit); std::is_neq(order)) return std::is_lt(order);
  PackageVersion earliest = limit.without_local();
  if (!limit.is_prerelease()) earliest.dev_ = zero();
  return *this < earliest;
}

bool PackageVersion::is_clearly_after(const PackageVersion& limit) const {
  const bool is_its_post_release =
      !limit.post_ && !limit.dev_ && std::is_eq(compare_numbers(limit)) && pre_ == limit.pre_;
  return std::is_gt(compare_without_local(limit)) && !is_its_post_release;
}

}  // namespace gpuwhy::base
