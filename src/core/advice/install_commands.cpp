#include "core/advice/install_commands.h"

#include "core/base/strings.h"

namespace gpuwhy::advice {

std::string install_command(const Situation& seen, const std::vector<std::string>& arguments, const std::string& name,
                            const std::string& replaces) {
  const facts::Python python = seen.facts.software.python.value_or(facts::Python());
  const bool is_uv = python.installer == "uv";
  const std::string executable = base::shell_word(python.executable.empty() ? "python" : python.executable);
  const auto command = [&](const std::string& verb) {
    return is_uv ? "uv pip " + verb + (executable == "python" ? "" : " --python " + executable)
                 : executable + " -m pip " + verb;
  };
  std::string line;
  // Two distributions of one framework write the same files.
  if (!replaces.empty() && replaces != name)
    line = command("uninstall") + (is_uv ? " " : " -y ") + base::shell_word(replaces) + " && ";
  line += command("install");
  // To the installer, another build of the same version is nothing new.
  if (!replaces.empty()) line += is_uv ? " --reinstall" : " --force-reinstall";
  for (const std::string& argument : arguments) line += " " + base::shell_word(argument);
  return line;
}

}  // namespace gpuwhy::advice
