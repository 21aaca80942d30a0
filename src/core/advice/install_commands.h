// These functions write the commands that install Python packages, for the user's installer and interpreter.
#pragma once

#include <string>
#include <vector>

#include "core/advice/platform.h"

namespace gpuwhy::advice {

// The arguments are those of `pip install`, unquoted.
std::string install_command(const Platform& platform, const std::vector<std::string>& arguments);
// The same, where the distribution `wanted` is to take the place of `installed`.
std::string replace_command(const Platform& platform, const std::vector<std::string>& arguments,
                            const std::string& installed, const std::string& wanted);
// As it would stand in a Dockerfile or a script.
std::string install_command_in_file(const knowledge::PythonInstaller& installer,
                                    const std::vector<std::string>& arguments);

// A sentence on what must be done before a package is replaced. It may be empty.
std::string before_replacing(const Platform& platform, const std::string& package);

}  // namespace gpuwhy::advice
