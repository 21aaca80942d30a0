// libFuzzer's entry. READER in the environment chooses what is fuzzed.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "feed.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  const char* reader = std::getenv("READER");
  const std::string output = gpuwhy::feed(reader == nullptr ? "" : reader, {reinterpret_cast<const char*>(data), size});
  // Nothing in an input may reach the terminal as a control character.
  if (std::ranges::any_of(output, [](char c) { return (c >= 0 && c < ' ' && c != '\n') || c == '\x7f'; })) std::abort();
  return 0;
}
