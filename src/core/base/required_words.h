// This finds the words that a regex needs. Looking for them is far cheaper than compiling it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuwhy::base {

// Lists of lower-case words such that any match of the regex holds one word of each list. It may find fewer than
// there are, never more.
std::vector<std::vector<std::string>> required_words(std::string_view regex);

}  // namespace gpuwhy::base
