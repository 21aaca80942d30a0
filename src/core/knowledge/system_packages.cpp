#include "core/knowledge/system_packages.h"

#include "core/base/pattern.h"
#include "core/base/strings.h"

namespace gpuwhy::knowledge {

bool is_driver_package(const std::string& package) {
  static const base::Regex driver(
      R"(^(?:nvidia-(?:driver|headless|utils|open(?:-|$)|dkms|compute-utils|\d{3})|libnvidia-(?:compute|ml1)|libcuda1|cuda-drivers|ubuntu-drivers$|cuda_.*\.run|NVIDIA-Linux-|xorg-x11-drv-nvidia|cuda(?:-runtime)?(?:-\d+-\d+)?$))");
  return driver.matches(package);
}

bool is_cuda_bundle(const std::string& package) {
  return package.starts_with("cuda") && !package.ends_with(".run") && !base::contains(package, "drivers");
}

}  // namespace gpuwhy::knowledge
