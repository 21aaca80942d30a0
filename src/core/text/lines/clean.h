// This undoes what terminals and forums do to the characters of a line.
#pragma once

#include <string>
#include <string_view>

namespace gpuwhy::text {

// Gives valid UTF-8 with single spaces and plain quotes, and without colour codes, entities or control characters.
void clean(std::string_view line, std::string& cleaned);

}  // namespace gpuwhy::text
