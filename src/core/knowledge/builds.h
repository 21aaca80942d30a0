// The published CUDA builds of the frameworks, for Linux on x86-64: data/tables/builds/.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/requirement.h"

namespace gpuwhy::knowledge {

using base::PackageVersion;
using base::Version;

inline constexpr std::array<std::string_view, 5> kFrameworks = {"torch", "tensorflow", "jax", "cupy", "onnxruntime"};

struct FrameworkBuild {
  std::string framework;
  PackageVersion version;
  base::Requirement requirement;  // without a version: jax[cuda12]
  Version cuda;
  std::string index;    // pip's option and its address; empty on PyPI
  std::string tag;      // "cu118", where the index is one of PyTorch's
  std::string targets;  // "sm_80 sm_86 compute_90"; empty if unknown
  std::optional<Version> cudnn;
  bool brings_cuda = false;
  Version oldest_python;
  Version newest_python;
  std::optional<Version> glibc;
  std::vector<base::Requirement> companions;
  std::string image;

  bool takes_newest_cudnn() const;
  // False if one of them, such as jax's cuda13, names another CUDA.
  bool suits(const std::vector<std::string>& extras) const;
};

// The framework that a distribution belongs to: "cupy-cuda12x" gives "cupy". Empty for any other.
std::string framework_of(std::string_view package);

inline bool is_companion(std::string_view package) { return package == "torchvision" || package == "torchaudio"; }

// Whatever its index, a package of this name has no CUDA.
inline bool is_named_for_cpu(std::string_view package) {
  return package == "tensorflow-cpu" || package == "onnxruntime";
}

// A pin on such a package may stand in the way of another release of the framework, or even of another build.
enum class Tie { kNone, kToRelease, kToBuild };
Tie tie_of(std::string_view package, std::string_view framework);

// Oldest first.
const std::vector<FrameworkBuild>& builds_of(std::string_view framework);
// Those of one release. A final release stands for its nightlies and other pre-releases, and for its post-releases.
// Where a table has only the last patch release, that stands for the others.
std::vector<const FrameworkBuild*> builds_of(std::string_view framework, const PackageVersion& version);
// What plain `pip install` gives.
const FrameworkBuild* default_build(std::string_view framework, const PackageVersion& version);

}  // namespace gpuwhy::knowledge
