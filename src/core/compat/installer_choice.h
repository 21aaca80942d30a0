// These functions predict which build pip or uv would take, whether or not it runs on the machine.
#pragma once

#include "core/compat/choice.h"

namespace gpuwhy::compat {

// The builds of one package that the indexes of an install hold.
struct AvailableBuilds {
  std::string tag;            // "cu121" or "cpu"
  bool includes_pypi = true;  // PyPI's builds, alone or beside those of the tag
  bool prefers_tag = false;   // to a newer release on PyPI
  bool is_unknown = false;
  bool is_presumed = false;  // a private source is taken to have PyPI's

  bool is_plain() const { return tag.empty() && !is_unknown; }
};

// Of the target, an installer heeds only the Python and glibc. Null if the tables have no such build.
const FrameworkBuild* installers_choice(const AvailableBuilds& available, const base::Requirement& wanted,
                                        const Target& target);

// True if a later day or another Python would not give a much newer release than `chosen`.
bool is_choice_settled(const AvailableBuilds& available, const base::Requirement& wanted, const FrameworkBuild& chosen,
                       bool is_python_known);

// The releases of its framework that this companion goes with, oldest first.
std::vector<PackageVersion> framework_releases_for(const base::Requirement& companion);

// True if the installer keeps a framework that is there already. Its `build` is "nvidia" in one of NVIDIA's images.
bool is_met_by(const base::Requirement& wanted, const PackageVersion& version, const std::string& build);

}  // namespace gpuwhy::compat
