// The options of `pip install` and `uv pip install`, however they are spelled, and the variables that stand for them.
#pragma once

#include "facts/order.h"
#include "read/plans/shell.h"
#include "read/plans/source_file.h"

namespace gpuwhy::read {

using Arguments = std::vector<std::pair<std::string, Spot>>;

struct PipOption {
  std::string name;  // the long one, without its hyphens; empty for an argument that is no option
  std::string value;
  Spot spot;  // without a source if a variable gives it
};

std::vector<PipOption> parse_pip_options(const Arguments& arguments, facts::Order::Installer installer);

// Those that this installer takes from the environment, given its command line. They come before that.
std::vector<PipOption> options_of_variables(const Variables& variables, const std::vector<PipOption>& given,
                                            facts::Order::Installer installer);

// The variable in which `pip config set` is kept. A real one of the same option beats it.
std::string variable_for_pip_setting(std::string_view key);

}  // namespace gpuwhy::read
