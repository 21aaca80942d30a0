// An Install holds what one run of pip, uv or conda is asked for, and where it looks.
#pragma once

#include <map>

#include "core/compat/installer_choice.h"
#include "core/facts/installer_run.h"
#include "core/plans/syntax/source_file.h"

namespace gpuwhy::plans {

constexpr size_t kMostRequirements = 256;

struct RequestedPackage {
  base::Requirement requirement;
  SourceLine where;
  bool is_presumed = false;  // a marker may leave it out
};

struct Install {
  // Among several indexes: the best version of all, the first index that has the package, or that has a version to fit.
  enum class Strategy { kBestMatch, kFirstIndex, kFirstMatch };

  facts::InstallerRun run;
  Strategy strategy = Strategy::kBestMatch;
  std::map<std::string, std::string> own_sources;  // packages that a project binds to one address
  std::string conda_build;                         // "cu121" or "cpu", by the packages beside the framework

  std::vector<RequestedPackage> gpu_packages;
  std::vector<base::Requirement> constraints;
  std::vector<facts::WrittenRequirement> requirements;  // also those that are only tied to one of the GPU packages
  bool upgrades = false;
  bool reinstalls = false;
  bool skips_dependencies = false;
  bool is_dry_run = false;
  bool may_take_older_releases = false;  // a date or a lock file decides what is not pinned
  bool is_unpredictable = false;         // something that is not read decides even what is pinned

  bool uses_conda() const { return run.installer == facts::InstallerRun::Installer::kConda; }
  bool uses_uv() const { return run.installer == facts::InstallerRun::Installer::kUv; }
  // There is one main source, and it is asked last. One that `goes_first` comes before the other extra ones.
  void add_source(facts::PackageSource source, bool goes_first = false);
  // By one of uv's names.
  void use_strategy(std::string_view name);
};

compat::AvailableBuilds available_builds(const Install& install, const std::string& package);

}  // namespace gpuwhy::plans
