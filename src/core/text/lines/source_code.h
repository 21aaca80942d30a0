// Scripts and tracebacks quote messages that were never printed, and this keeps them from being read.
#pragma once

#include <string>
#include <string_view>

namespace gpuwhy::text {

// A line of code comes back with its strings emptied, held in `scratch`; any other as it is.
std::string_view without_source_strings(std::string_view line, std::string& scratch);

}  // namespace gpuwhy::text
