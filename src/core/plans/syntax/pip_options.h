// These functions read the options of `pip install` and `uv pip install`, however they are spelled, and the variables
// that stand for them.
#pragma once

#include "core/facts/installer_run.h"
#include "core/plans/syntax/shell.h"
#include "core/plans/syntax/source_file.h"

namespace gpuwhy::plans {

using Arguments = std::vector<std::pair<std::string, SourceLine>>;

struct PipOption {
  std::string name;  // the long one, without its hyphens; empty for an argument that is no option
  std::string value;
  SourceLine where;  // without a source if a variable gives it
};

std::vector<PipOption> parse_pip_options(const Arguments& arguments, facts::InstallerRun::Installer installer);

// Those that this installer takes from the environment, given its command line. They come before that.
std::vector<PipOption> options_of_variables(const Variables& variables, const std::vector<PipOption>& given,
                                            facts::InstallerRun::Installer installer);

// The variable in which `pip config set` is kept. A real one of the same option beats it.
std::string variable_for_pip_setting(std::string_view key);

}  // namespace gpuwhy::plans
