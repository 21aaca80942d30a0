// These functions get and edit one line of a linted file as plain text.
#pragma once

#include <string>
#include <string_view>

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// Empty if the facts have no such line.
std::string line_at(const Situation& seen, const std::string& source);

// With the first `part` replaced. Empty if the line does not have it.
std::string with_replaced(std::string line, std::string_view part, std::string_view replacement, size_t from = 0);

}  // namespace gpuwhy::advice
