// These functions write the commands that install Python packages, for the user's installer and interpreter.
#pragma once

#include <string>
#include <vector>

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// `replaces` names a distribution that is installed already, and `name` the one that takes its place.
std::string install_command(const Situation& seen, const std::vector<std::string>& arguments,
                            const std::string& name = "", const std::string& replaces = "");

}  // namespace gpuwhy::advice
