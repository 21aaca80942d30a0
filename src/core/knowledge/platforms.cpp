#include "core/knowledge/platforms.h"

namespace gpuwhy::knowledge {
namespace {

Step read_role(const Entry& role, const std::string& install) {
  Step step{role.text("text"), role.text("command")};
  if (step.text.empty()) role.refuse("text", "is missing");
  if (role.has("packages")) {
    if (install.empty() || !step.command.empty())
      role.refuse("packages", "needs the file's `install`, and no `command`");
    step.command = install + " " + role.text("packages");
    if (role.has("then")) step.command += " && " + role.text("then");
  }
  return step;
}

Distribution read_distribution(const Entry& entry, const std::string& install) {
  Distribution distribution{entry.text("sign"), entry.patterns("match"), entry.list("os_release")};
  if (distribution.sign.empty()) entry.refuse("sign", "is missing");
  const Entry& roles = entry.table("role");
  for (const std::string& role : roles.keys()) distribution.roles[role] = read_role(roles.table(role), install);
  return distribution;
}

PythonInstaller read_python_installer(const Entry& entry) {
  const std::string name = stem_of(entry.file());
  if (entry.has("installs_with") == entry.has("install"))
    entry.refuse("install", "must be there, or else `installs_with`");
  return {.name = name,
          .marker = entry.text("marker"),
          .marker_line = entry.text("marker_line"),
          .sign = entry.text("sign"),
          .installs_with = entry.has("install") ? name : entry.text("installs_with"),
          .install = entry.text("install"),
          .uninstall = entry.text("uninstall"),
          .install_in_file = entry.text("install_in_file"),
          .python_option = entry.text("python_option"),
          .reinstall_option = entry.text("reinstall_option"),
          .before_replacing = entry.text("before_replacing")};
}

}  // namespace

void Platforms::add_file(const Entry& file) {
  const std::string install = file.text("install");
  for (const Entry& entry : file.entries("distribution")) distributions.push_back(read_distribution(entry, install));
  for (const Entry& entry : file.entries("python")) python_installers.push_back(read_python_installer(entry));
  std::ranges::copy(file.list("programs"), std::back_inserter(system_installers));
}

const Platforms& platforms() {
  static const auto all = [] {
    Platforms read;
    read_documents("platforms/", [&](const Entry& file) { read.add_file(file); });
    return read;
  }();
  return all;
}

const PythonInstaller& python_installer(std::string_view name) {
  const auto& all = platforms().python_installers;
  const auto found = std::ranges::find(all, name, &PythonInstaller::name);
  return found != all.end() ? *found : *std::ranges::find(all, "pip", &PythonInstaller::name);
}

std::vector<Fix> fixes_on(const Page& page, const std::vector<const Distribution*>& distributions) {
  std::vector<Fix> fixes;
  for (const Fix& fix : page.fixes) {
    if (fix.role.empty()) fixes.push_back(fix);
    for (const Distribution* distribution : distributions) {
      const auto step = distribution->roles.find(fix.role);
      if (step == distribution->roles.end()) continue;
      fixes.push_back({step->second.text, step->second.command, fix.needs_admin, fix.condition});
      fixes.back().condition.when.push_back({distribution->sign});
    }
  }
  return fixes;
}

std::vector<Fix> all_fixes(const Page& page) {
  std::vector<const Distribution*> all;
  for (const Distribution& distribution : platforms().distributions) all.push_back(&distribution);
  return fixes_on(page, all);
}

}  // namespace gpuwhy::knowledge
