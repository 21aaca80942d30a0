// These functions tell what the program was built for, and how that fits the driver and the GPUs.
#pragma once

#include <optional>
#include <vector>

#include "core/compat/choice.h"
#include "core/diagnose/case/situation.h"

namespace gpuwhy::diagnose {

struct Build {
  Version cuda;
  bool is_guess = false;  // inferred from an image, a command or a table, and not reported by the program
  Evidence evidence;
};

// True if data/signs/ has a sign of this framework's name, which says that the program uses it.
bool has_own_sign(std::string_view framework);
// True if that sign was seen.
bool is_named(const Situation& seen, const knowledge::KnownPackage& framework);

std::optional<Build> program_build(const Situation& seen);

// The newest CUDA that the driver implements.
facts::Resolved<Version> driver_cuda(const Situation& seen);
// The same of the last driver for these GPUs. Empty while drivers are still made for them.
std::optional<Version> cuda_of_newest_driver(const std::vector<int>& sms);
// True if a planned image carries a newer libcuda that this driver and a data-centre GPU can use.
bool has_forward_compatibility(const Situation& seen);
// True if the plan takes this framework from a source that may hold another build than PyPI does.
bool is_build_presumed(const Situation& seen, const facts::Framework& framework);
// False for a plan that is named for the CPU, or in which nothing points to a GPU.
bool is_meant_for_gpu(const Situation& seen);
// The visible ones, or all where none is.
std::vector<const Gpu*> gpus_in_use(const Situation& seen);

// The GPUs in use, the driver and the Python that a build has to fit.
compat::Target target_of(const Situation& seen);

struct DriverFit {
  compat::DriverFit fit = compat::DriverFit::kFull;
  Build build;
  bool contested = false;
  std::string driver;  // "driver 535.54.03"
  std::vector<Evidence> evidence;
};

std::optional<DriverFit> driver_fit(const Situation& seen);

struct GpuFit {
  compat::GpuFit fit = compat::GpuFit::kUnknown;
  bool is_guess = true;
  Evidence evidence;
};

GpuFit gpu_fit(const Situation& seen, int sm);

}  // namespace gpuwhy::diagnose
