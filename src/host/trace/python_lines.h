// From a place in a Python function's code to its line, in the three forms that CPython has had.
#pragma once

#include <string_view>

namespace gpuwhy::trace {

// `offset` counts bytes of code. `version` is 207, 306 and so on.
int python_line(std::string_view table, int first_line, long offset, int version);

}  // namespace gpuwhy::trace
