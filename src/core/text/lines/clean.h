// Undoes what terminals, forums and log collectors do to a line.
#pragma once

#include <string>
#include <string_view>

namespace gpuwhy::text {

// Gives valid UTF-8 with single spaces and plain quotes, and without colour codes, entities or control characters.
// Bytes that are not UTF-8 are taken as Windows-1252.
void clean(std::string_view line, std::string& cleaned);

// Drops quote marks, timestamps, ranks and the like from the start of a cleaned line.
std::string_view without_prefixes(std::string_view line);

// Drops the numbers that an editor or `cat -n` put before each line, once two lines in a row show that they count up.
class LineNumbers {
 public:
  std::string_view strip(std::string_view line);

 private:
  int expected_ = -1;
};

}  // namespace gpuwhy::text
