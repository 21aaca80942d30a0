// An environment that does not exist yet, as a Dockerfile, a list of requirements, a workload or a job script has it.
// What a real one has too (variables, packages, frameworks) is in the facts' usual places.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "facts/fact.h"

namespace gpuwhy::facts {

enum class PlanKind { kImage, kPackages, kService, kPod, kJob };

// What the tag of a known image tells.
struct BaseImage {
  std::string name;
  bool is_known = false;
  std::optional<Version> cuda;  // of the system's libraries, not of a framework's own
  bool has_maths = false;       // cuBLAS and the like
  std::optional<int> cudnn;     // its major release
  bool checks_driver = false;   // it sets NVIDIA_REQUIRE_CUDA
  bool is_ngc = false;
  bool has_driver_path = false;  // its LD_LIBRARY_PATH has GKE's folder
  Origin origin;
};

// Something that a line does: installing a system package, linking a stub, replacing torch.
struct Deed {
  std::string subject;
  std::string detail;
  Origin origin;
};

struct Plan {
  PlanKind kind = PlanKind::kImage;
  std::string name;
  Origin origin;  // where a missing setting would go
  std::optional<BaseImage> image;
  std::vector<Deed> system_packages;
  std::vector<Deed> stub_links;
  std::vector<Deed> replacements;
  std::optional<Deed> newest_cudnn;  // a framework that leaves the choice of cuDNN 9 to pip

  bool wants_gpu = false;                         // something shows that it is meant for one
  std::optional<Deed> gpu_hint;                   // what shows that, for a workload
  bool may_get_gpu_otherwise = false;             // another file or container asks for one
  std::optional<int> gpus;                        // how many it asks for; empty where that is not the file's to say
  std::optional<Deed> capabilities;               // Compose's list
  std::optional<std::int64_t> shared_memory_mib;  // empty where it is the host's, or unlimited
  std::optional<Deed> needs_shared_memory;
  std::vector<std::string> keys;  // that its YAML has, and that a correction must not repeat
  std::map<std::string, std::string>
      lines;  // of each source that is named; kept out of the JSON, as they may hold secrets
};

}  // namespace gpuwhy::facts
