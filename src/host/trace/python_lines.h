// python_line() turns a place in a Python function's code into its line, by any of the three tables that CPython has
// had.
#pragma once

#include <string_view>

namespace gpuwhy::trace {

// `offset` counts bytes of code. `version` is 207, 306 and so on.
int python_line(std::string_view table, int first_line, long offset, int version);

}  // namespace gpuwhy::trace
