// Rewrites a line that asks for a framework: a pip command, or an entry in a list of requirements.
#pragma once

#include <string>
#include <vector>

namespace gpuwhy::diagnose {

// The framework's packages that the line names, companions included.
std::vector<std::string> packages_in_line(const std::string& line, const std::string& framework);

// Puts pip's arguments in place of those packages and of the line's index, and leaves the rest alone.
// Empty where that cannot be done on this line.
std::string with_requirements(const std::string& line, const std::string& framework,
                              const std::vector<std::string>& arguments);

}  // namespace gpuwhy::diagnose
