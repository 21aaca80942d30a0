// The commands and options are written here as JSON, from which tools/release makes the man page and the completions.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace gpuwhy::cli {

std::string option_tree(const CLI::App& app);

}  // namespace gpuwhy::cli
