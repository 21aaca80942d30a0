// A LineSplitter cuts a stream into lines. A carriage return ends one too, so each redraw of a progress bar stands
// alone.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace gpuwhy::text {

class LineSplitter {
 public:
  using Sink = std::function<void(std::string_view line, std::uint64_t number)>;

  // A longer line is passed on in overlapping pieces.
  static constexpr size_t kMaxLineBytes = size_t{4} << 20;

  explicit LineSplitter(Sink sink) : sink_(std::move(sink)) {}

  void feed(std::string_view chunk);
  void finish();

 private:
  void emit(std::string_view line);

  Sink sink_;
  std::string pending_;
  std::uint64_t number_ = 1;
  char ending_ = 0;  // what the line numbers count: '\r' only where there is no '\n'
};

}  // namespace gpuwhy::text
