// A Scanner finds, in one pass, the patterns whose literals occur in a text.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/pattern.h"

namespace gpuwhy::base {

// Each literal is filed under four of its bytes.
// RE2::Set does the same, but for this many literals it takes longer to build than a post takes to diagnose.
class Scanner {
 public:
  // The patterns must outlive the scanner, and no literal may be shorter than two bytes.
  explicit Scanner(const std::vector<const Pattern*>& patterns);

  // Fills `found` with indices into `patterns`, ascending.
  void scan(std::string_view text, std::vector<size_t>& found) const;

 private:
  struct Literal {
    std::string_view text;
    size_t key_end = 0;  // where in it the bytes of its key end
    size_t pattern = 0;
    std::uint16_t next = 0;  // in the same slot; 0 ends the chain
  };
  using Slots = std::array<std::uint16_t, 1 << 16>;

  void compare(std::uint16_t first, std::string_view text, size_t key_end, std::vector<size_t>& found) const;

  std::vector<Literal> literals_{1};
  Slots by_four_{};
  Slots by_two_{};  // for literals of two or three bytes
  // Asked first, as they fit the processor's cache and say yes less often than the slots.
  std::bitset<1 << 19> is_key_of_four_;
  std::bitset<1 << 16> is_key_of_two_;
};

}  // namespace gpuwhy::base
