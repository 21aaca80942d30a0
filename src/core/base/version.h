// A Version numbers a driver, CUDA, cuDNN, glibc or Python itself. Python's packages have a PackageVersion.
#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace gpuwhy::base {

// A dotted number. Missing parts count as 0, so 12.1 equals 12.1.0.
class Version {
 public:
  Version() = default;
  Version(int major, int minor);

  // Reads the dotted number at the start of the text: "2.1.2+cu121" gives 2.1.2.
  static std::optional<Version> parse(std::string_view text);
  // The driver API's form: 12020 is 12.2.
  static Version from_cuda_number(int number) { return {number / 1000, number % 1000 / 10}; }

  int major() const { return parts_[0]; }
  int minor() const { return parts_[1]; }
  // The first two parts.
  Version release() const { return {major(), minor()}; }
  const std::string& text() const { return text_; }

  // True if the two differ only in how many parts are given: "535" agrees with 535.104.05.
  bool agrees_with(const Version& other) const;

  bool operator==(const Version& other) const { return parts_ == other.parts_; }
  std::strong_ordering operator<=>(const Version& other) const { return parts_ <=> other.parts_; }

 private:
  std::array<int, 4> parts_{};
  size_t given_ = 0;
  std::string text_;
};

}  // namespace gpuwhy::base
