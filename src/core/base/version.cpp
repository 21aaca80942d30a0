#include "core/base/version.h"

#include "core/base/strings.h"

namespace gpuwhy::base {

Version::Version(int major, int minor)
    : parts_{major, minor}, given_(2), text_(std::to_string(major) + "." + std::to_string(minor)) {}

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  size_t end = 0;
  for (size_t start = 0; version.given_ < version.parts_.size() && start < text.size() && is_digit(text[start]);) {
    const auto part = leading_int(text.substr(start));
    if (!part) return std::nullopt;
    version.parts_[version.given_++] = *part;
    for (end = start; end < text.size() && is_digit(text[end]);) ++end;
    if (end == text.size() || text[end] != '.') break;
    start = end + 1;
  }
  if (version.given_ == 0) return std::nullopt;
  version.text_ = text.substr(0, end);
  return version;
}

bool Version::agrees_with(const Version& other) const {
  return std::equal(parts_.begin(), parts_.begin() + std::min(given_, other.given_), other.parts_.begin());
}

}  // namespace gpuwhy::base
