// A CI system or a launcher puts a prefix on each line of a JSON report, and other lines between them. A RelayedReport
// takes such lines out of the text once they are clean, and puts the report together again.
#pragma once

#include <string>
#include <string_view>

namespace gpuwhy::text {

class RelayedReport {
 public:
  // True if the line is a part of the report, and so no text to read.
  bool takes(std::string_view line);
  // True from the report's first key to its last brace.
  bool is_open() const { return depth_ > 0; }
  // The first report, whole or not. Empty if there was none.
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  int depth_ = 0;
  bool is_first_ = true;
};

}  // namespace gpuwhy::text
