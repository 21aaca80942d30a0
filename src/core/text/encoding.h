#pragma once

#include <string>
#include <string_view>

namespace gpuwhy::text {

// What a file that starts so is, such as "a PNG image". Empty for text.
std::string binary_kind(std::string_view start);

// Turns UTF-16 and UTF-32 into UTF-8, and leaves other text alone.
class Decoder {
 public:
  explicit Decoder(std::string_view start);

  bool is_wide() const { return width_ > 1; }
  // Valid until the next call. A chunk may end anywhere.
  std::string_view decode(std::string_view chunk);

 private:
  void take(char32_t unit);

  int width_ = 1;
  bool big_endian_ = false;
  char32_t unit_ = 0;
  int filled_ = 0;
  char32_t high_surrogate_ = 0;
  std::string text_;
};

}  // namespace gpuwhy::text
