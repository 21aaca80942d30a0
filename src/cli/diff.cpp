#include "cli/commands.h"
#include "cli/output.h"
#include "core/report/machines.h"
#include "host/files/input.h"
#include "host/os/root.h"

namespace gpuwhy::cli {

int diff(const std::vector<std::string>& paths, report::Format format) {
  std::vector<std::string> snapshots;
  for (const std::string& path : paths) {
    const auto status = os::Root().status(path);
    const bool is_folder = status && S_ISDIR(status->st_mode);
    if (!is_folder) snapshots.push_back(path);
    for (const std::string& name : is_folder ? os::Root().list(path) : std::vector<std::string>()) {
      if (name.ends_with(".json")) snapshots.push_back(path + (path.ends_with('/') ? "" : "/") + name);
    }
  }
  if (snapshots.size() < 2) throw UsageError("diff needs two snapshots or more, or a folder of them");
  compare::Grouping grouping;
  for (const std::string& file : snapshots) grouping.add(file, files::read_snapshot(file));
  const auto groups = grouping.groups();
  print(report::differences(groups, format, terminal_style(), identity()));
  return groups.size() > 1 ? 1 : 0;
}

}  // namespace gpuwhy::cli
