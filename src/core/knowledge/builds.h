// A FrameworkBuild is one published CUDA build for Linux on x86-64. It is a row of the table in a file of
// data/packages/.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/requirement.h"
#include "core/knowledge/packages.h"

namespace gpuwhy::knowledge {

using base::PackageVersion;

struct FrameworkBuild {
  std::string framework;
  PackageVersion version;
  base::Requirement requirement;  // without a version: name[cuda12]
  Version cuda;
  std::string index;    // pip's option and its address; empty on PyPI
  std::string tag;      // "cu118", where the index is the framework's own for that CUDA
  std::string targets;  // "sm_80 sm_86 compute_90"; empty if unknown
  std::optional<Version> cudnn;
  bool brings_cuda = false;
  Version oldest_python;
  Version newest_python;
  std::optional<Version> glibc;
  std::vector<base::Requirement> companions;
  std::string image;

  const KnownPackage& package() const { return package_named(framework); }
  bool takes_newest_cudnn() const;
  // False if one of them, such as cuda13, names another CUDA.
  bool suits(const std::vector<std::string>& extras) const;
};

// Oldest first.
const std::vector<FrameworkBuild>& builds_of(std::string_view framework);
// Those of one release. A final release stands for its nightlies and other pre-releases, and for its post-releases.
// Where a table has only the last patch release, that stands for the others.
std::vector<const FrameworkBuild*> builds_of(std::string_view framework, const PackageVersion& version);
// What plain `pip install` gives.
const FrameworkBuild* default_build(std::string_view framework, const PackageVersion& version);

}  // namespace gpuwhy::knowledge
