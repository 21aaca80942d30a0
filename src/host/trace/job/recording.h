// A Recording keeps as much of the job's output as a diagnosis needs, in bounded memory.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace gpuwhy::trace {

// Gets output piece by piece, and gives the passages that are worth keeping.
using Sifter = std::function<std::string(std::string_view lines)>;

// The end of the output, and what was worth keeping of all before it. It has a fixed size and no pointers, so that two
// processes can share it.
class Recording {
 public:
  // Leaves the memory untouched, so that only what is used counts.
  Recording() {}

  void add(std::string_view bytes, const Sifter& sift);
  std::string text() const;

 private:
  static constexpr size_t kTailBytes = 1 << 20;
  static constexpr size_t kPieceBytes = 256 << 10;

  std::string tail(std::uint64_t start, size_t count) const;
  void make_room(const Sifter& sift);

  std::atomic<std::uint64_t> total_ = 0;
  std::atomic<std::uint64_t> sifted_ = 0;
  std::atomic<size_t> kept_size_ = 0;
  std::array<char, kTailBytes> tail_;
  std::array<char, 4 << 20> kept_;
};

}  // namespace gpuwhy::trace
