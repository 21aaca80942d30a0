// These functions say, from the release tables, whether a build runs on a driver and a GPU.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/version.h"

namespace gpuwhy::compat {

using base::Version;

// The newest CUDA release that a driver implements in full.
std::optional<Version> cuda_of_driver(const Version& driver);

enum class DriverFit {
  kFull,
  kMinorOnly,  // the same major release from 11 on: it runs, but newer PTX and a few calls fail
  kTooOld,
};

DriverFit driver_fit(const Version& build_cuda, const Version& driver_cuda);

enum class GpuFit { kUnknown, kCubin, kPtx, kTooNew, kTooOld };

// `targets` is a list such as "sm_80 sm_86 sm_90a compute_90".
GpuFit fit_of_targets(std::string_view targets, int sm);
// The best that any build made with this CUDA release can do; it may still have left this GPU out.
GpuFit fit_of_toolkit(const Version& cuda, int sm);

}  // namespace gpuwhy::compat
