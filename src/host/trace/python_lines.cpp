#include "host/trace/python_lines.h"

#include <cstdint>

namespace gpuwhy::trace {
namespace {

// Pairs of steps, in the code and in the lines.
long line_in_pairs(std::string_view table, long line, long offset, int version) {
  constexpr int kNoLine = -128;
  long position = 0;
  for (size_t at = 0; at + 1 < table.size(); at += 2) {
    const int step = version < 306 ? static_cast<std::uint8_t>(table[at + 1]) : static_cast<std::int8_t>(table[at + 1]);
    position += static_cast<std::uint8_t>(table[at]);
    // From 3.10 on a pair gives the line of the code that it spans, and before that of the code after it.
    if (version >= 310 && step != kNoLine) line += step;
    if (position > offset) break;
    if (version < 310) line += step;
  }
  return line;
}

// Groups of six bits, the lowest first, with the sign in the very lowest.
long signed_varint(std::string_view bytes) {
  unsigned long value = 0;
  for (size_t at = 0; at < bytes.size() && at < 5; ++at) {
    value |= (bytes[at] & 63UL) << (6 * at);
    if ((bytes[at] & 64) == 0) break;
  }
  return (value & 1) != 0 ? -static_cast<long>(value >> 1) : static_cast<long>(value >> 1);
}

// Entries that each start with a byte whose top bit is set.
long line_in_locations(std::string_view table, long line, long offset) {
  constexpr int kFirstOneLineForm = 10;
  constexpr int kFirstLongForm = 13;
  constexpr int kNoLocation = 15;
  long position = 0;
  for (size_t at = 0; at < table.size() && position <= offset; ++at) {
    if ((table[at] & 0x80) == 0) continue;
    const int form = table[at] >> 3 & 15;
    if (form >= kFirstOneLineForm && form != kNoLocation)
      line += form < kFirstLongForm ? form - kFirstOneLineForm : signed_varint(table.substr(at + 1));
    position += 2L * ((table[at] & 7) + 1);
  }
  return line;
}

}  // namespace

int python_line(std::string_view table, int first_line, long offset, int version) {
  return static_cast<int>(version >= 311 ? line_in_locations(table, first_line, offset)
                                         : line_in_pairs(table, first_line, offset, version));
}

}  // namespace gpuwhy::trace
