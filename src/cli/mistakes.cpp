#include "cli/mistakes.h"

#include "core/base/strings.h"
#include "host/os/root.h"

namespace gpuwhy::cli {

std::string describe_mistake(const CLI::App& app, const CLI::ParseError& error) {
  std::string command = "gpuwhy";
  const CLI::App* level = &app;
  for (; !level->get_subcommands().empty(); command += " " + level->get_name())
    level = level->get_subcommands().front();
  std::vector<std::string> choices;
  for (const CLI::App* choice : level->get_subcommands({})) choices.push_back(choice->get_name());
  const std::vector<std::string> unused = level->remaining();
  if (!choices.empty() && !unused.empty() && !unused.front().starts_with('-')) {
    if (level == &app && os::Root().exists(unused.front()))
      return unused.front() + " is no command; to read the file: gpuwhy explain " + base::shell_word(unused.front());
    return unused.front() + " is no command; " + command + " has " + base::join(choices, ", ");
  }
  if (level != &app && !choices.empty()) return command + " needs one of " + base::join(choices, ", ");
  return std::string(error.what()) + " (see " + command + " --help)";
}

}  // namespace gpuwhy::cli
