// A line of the user's file, as it should be.
#pragma once

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// Empty if the facts have no such line.
std::string line_at(const Situation& seen, const std::string& source);

// With the first `part` replaced. Empty if the line does not have it.
std::string with_replaced(std::string line, std::string_view part, std::string_view replacement, size_t from = 0);
std::string without_path_entry(const std::string& line, const std::string& entry);

// Gives a finding in a plan its place, and if it is a build that must change, the line that would install another.
void locate(const Situation& seen, Finding& finding);

}  // namespace gpuwhy::advice
