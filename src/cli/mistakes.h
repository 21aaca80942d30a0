// This words the parser's complaints for a person.
#pragma once

#include <CLI/CLI.hpp>

namespace gpuwhy::cli {

// What is wrong with the command line, and where to look.
std::string describe_mistake(const CLI::App& app, const CLI::ParseError& error);

}  // namespace gpuwhy::cli
