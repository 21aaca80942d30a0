#pragma once

#include <string>
#include <string_view>

namespace gpuwhy::text {

// Scripts and tracebacks quote messages that were never printed. For such a line of code this gives the line with its
// strings emptied, held in `scratch`; any other line comes back as it is.
std::string_view without_source_strings(std::string_view line, std::string& scratch);

}  // namespace gpuwhy::text
