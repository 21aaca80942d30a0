// One run of pip, uv or conda, and what its sources offer.
#pragma once

#include <map>

#include "core/compat/installer_choice.h"
#include "core/facts/order.h"
#include "core/plans/syntax/source_file.h"

namespace gpuwhy::plans {

constexpr size_t kMostAsks = 256;

struct RequestedPackage {
  base::Requirement requirement;
  SourceLine source_line;
  bool is_presumed = false;  // a marker may leave it out
};

struct Install {
  // Among several indexes: the best version of all, the first index that has the package, or that has a version to fit.
  enum class Strategy { kBestMatch, kFirstIndex, kFirstMatch };

  facts::InstallerRun order;
  Strategy strategy = Strategy::kBestMatch;
  std::map<std::string, std::string> own_sources;  // packages that a project binds to one address
  std::string conda_build;                         // "cu121" or "cpu", by the packages beside the framework

  std::vector<RequestedPackage> packages;
  std::vector<base::Requirement> constraints;
  std::vector<facts::WrittenRequirement> asks;
  bool upgrades = false;
  bool reinstalls = false;
  bool skips_dependencies = false;
  bool is_dry_run = false;
  bool may_hold_back = false;  // a date or a lock file decides what is not pinned
  bool is_opaque = false;      // something that is not read decides even what is

  bool is_condas() const { return order.installer == facts::InstallerRun::Installer::kConda; }
  bool is_uvs() const { return order.installer == facts::InstallerRun::Installer::kUv; }
  // There is one main source, and it is asked last. One that `goes_first` comes before the other extra ones.
  void add_source(facts::PackageSource source, bool goes_first = false);
  // By one of uv's names.
  void use_strategy(std::string_view name);
};

compat::AvailableBuilds available_builds(const Install& install, const std::string& package);

}  // namespace gpuwhy::plans
