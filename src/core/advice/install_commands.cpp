#include "core/advice/install_commands.h"

#include <fmt/format.h>

#include "core/base/strings.h"

namespace gpuwhy::advice {
namespace {

using knowledge::PythonInstaller;

const PythonInstaller& commands_of(const Platform& platform) {
  return knowledge::python_installer(platform.installer.installs_with);
}

std::string for_python(const Platform& platform, const std::string& command) {
  const std::string& option = commands_of(platform).python_option;
  const std::string line = fmt::format(fmt::runtime(command), fmt::arg("python", platform.python));
  return option.empty() || platform.python == "python" ? line : fmt::format("{} {} {}", line, option, platform.python);
}

std::string with_arguments(std::string command, const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) command += " " + base::shell_word(argument);
  return command;
}

}  // namespace

std::string install_command(const Platform& platform, const std::vector<std::string>& arguments) {
  return with_arguments(for_python(platform, commands_of(platform).install), arguments);
}

std::string replace_command(const Platform& platform, const std::vector<std::string>& arguments,
                            const std::string& installed, const std::string& wanted) {
  const PythonInstaller& commands = commands_of(platform);
  // To the installer, another build of the same version is nothing new.
  const std::string install =
      with_arguments(for_python(platform, commands.install) + " " + commands.reinstall_option, arguments);
  // Two distributions of one framework write the same files.
  return installed == wanted ? install
                             : with_arguments(for_python(platform, commands.uninstall), {installed}) + " && " + install;
}

std::string install_command_in_file(const PythonInstaller& installer, const std::vector<std::string>& arguments) {
  return with_arguments(installer.install_in_file, arguments);
}

std::string before_replacing(const Platform& platform, const std::string& package) {
  return fmt::format(fmt::runtime(platform.installer.before_replacing), fmt::arg("package", package));
}

}  // namespace gpuwhy::advice
