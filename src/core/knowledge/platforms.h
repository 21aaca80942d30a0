// A file in data/platforms/ holds all that is known of one package manager: how to tell it, its commands, and the
// names of its packages.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/knowledge/causes.h"

namespace gpuwhy::knowledge {

struct Distribution {
  std::string sign;
  std::vector<base::Pattern> mentions;             // how a text names it
  std::vector<std::string> os_release_ids;         // as in ID and ID_LIKE of /etc/os-release
  std::map<std::string, Step, std::less<>> roles;  // how it provides what a cause's page asks for
};

// In its commands, {python} stands for the interpreter.
struct PythonInstaller {
  std::string name;
  std::string marker;         // a file or folder in an environment that it has made
  std::string marker_line;    // how a line of that file starts, if the file alone does not tell
  std::string sign;           // that shows its use in a text
  std::string installs_with;  // the installer whose commands serve its environments: itself, or another
  std::string install;
  std::string uninstall;
  std::string install_in_file;  // in a Dockerfile or a script, where the interpreter is not named
  std::string python_option;    // names another interpreter than `python`
  std::string reinstall_option;
  std::string before_replacing;  // a sentence about {package}
};

struct Platforms {
  std::vector<Distribution> distributions;  // one that derives from another comes first
  std::vector<PythonInstaller> python_installers;
  std::vector<std::string> system_installers;  // programs that take `install PACKAGE...`

  void add_file(const Entry& file);
};

const Platforms& platforms();

// pip for a name that is empty or unknown.
const PythonInstaller& python_installer(std::string_view name);

// The page's fixes, with each role replaced by what these distributions say of it.
std::vector<Fix> fixes_on(const Page& page, const std::vector<const Distribution*>& distributions);
// The same for all distributions.
std::vector<Fix> all_fixes(const Page& page);

}  // namespace gpuwhy::knowledge
