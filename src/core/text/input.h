// A file's text, whatever it is packed or encoded in.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/base/input_error.h"

namespace gpuwhy::text {

using ChunkSink = std::function<void(std::string_view)>;

struct InputEnd {
  std::uint64_t bytes = 0;
  bool cut_short = false;  // the gzip data ended early or is damaged; what came before was passed on
};

// Passes the text on in pieces, unpacked, and with UTF-16 and UTF-32 turned into UTF-8. "-" is standard input.
InputEnd stream_input(const std::string& path, std::uint64_t limit, const ChunkSink& sink);

}  // namespace gpuwhy::text
