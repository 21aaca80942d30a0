// A Plan is an environment that does not exist yet, as a Dockerfile, a list of requirements, a workload or a job script
// has it. What a real one has too (variables, packages, frameworks) is in the facts' usual places.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/facts/fact.h"
#include "core/facts/installer_run.h"

namespace gpuwhy::facts {

// Of a longer line only this much is kept.
constexpr size_t kLongestPlanLine = 2000;

enum class PlanKind { kImage, kPackages, kService, kPod, kJob };

// What the tag of a known image tells.
struct BaseImage {
  std::string name;
  bool is_known = false;
  std::optional<base::Version> cuda;  // of the system's libraries, not of a framework's own
  bool has_maths = false;             // cuBLAS and the like
  std::optional<int> cudnn;           // its major release
  bool checks_driver = false;         // it sets NVIDIA_REQUIRE_CUDA
  bool is_ngc = false;
  bool has_driver_path = false;  // its LD_LIBRARY_PATH has GKE's folder
  Origin origin;
};

// Something that a line does: installing a system package, linking a stub, replacing a framework.
struct PlanStep {
  std::string subject;
  std::string detail;
  Origin origin;
};

struct Plan {
  PlanKind kind = PlanKind::kImage;
  std::string name;
  Origin origin;  // where a missing setting would go
  std::optional<BaseImage> image;
  std::vector<PlanStep> system_packages;
  std::vector<PlanStep> stub_links;
  std::vector<PlanStep> replacements;
  std::optional<PlanStep> newest_cudnn;  // a framework that leaves the choice of cuDNN 9 to pip

  bool wants_gpu = false;                         // something shows that it is meant for one
  std::optional<PlanStep> gpu_hint;               // what shows that, for a workload
  bool may_get_gpu_otherwise = false;             // another file or container asks for one
  std::optional<int> gpus;                        // how many it asks for; empty where that is not the file's to say
  std::optional<PlanStep> capabilities;           // Compose's list
  std::optional<std::int64_t> shared_memory_mib;  // empty where it is the host's, or unlimited
  std::optional<PlanStep> needs_shared_memory;
  std::optional<PlanStep> refused_request;  // for a GPU, in a form that Kubernetes does not take
  std::string unused_claim;                 // the pod has it, and this container does not name it
  bool uses_cdi = false;                    // then a specification says what is mounted, and no list of capabilities
  bool is_told_to_use_cpu = false;
  bool has_unknown_build = false;
  std::vector<std::string> presumed_builds;  // frameworks whose private source is taken to have PyPI's build

  // What a correction needs. It is kept out of the JSON, as lines may hold secrets.
  std::vector<std::string> keys;             // that its YAML or its #SBATCH lines have already
  std::map<std::string, std::string> lines;  // of each source that is named
  std::string mended_request;                // the line of `refused_request`, as it should be
  std::vector<WrittenRequirement>
      requirements;                            // for frameworks and what is tied to them, in the order of the installs
  std::optional<base::Version> likely_python;  // the oldest that it may have, where that is not known
  std::string line_with_python_folder;         // which has the Python's release in its name
  bool may_compile = false;                    // an extension, with the image's nvcc
  bool uses_conda = false;
  bool uses_pip = false;
  bool uses_uv = false;

  // It tells what is installed, and not where that runs.
  bool is_software() const { return kind == PlanKind::kImage || kind == PlanKind::kPackages; }
};

}  // namespace gpuwhy::facts
