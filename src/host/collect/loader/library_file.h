// These functions tell what a copy of one of the driver's libraries is, and whether it may be trusted.
#pragma once

#include <string>

#include "core/facts/machine.h"
#include "host/os/root.h"

namespace gpuwhy::collect {

// The problem of a copy that the loader passes over in silence.
inline constexpr const char* kOtherProcessor = "it is for another processor";

// True if only root and the user can replace the file, or the link that leads to it.
bool is_trusted_library(const os::Root& root, const std::string& path);

// Reads what a copy of libcuda or libnvidia-ml is from its file, without loading it.
facts::Library identify_library(const os::Root& root, const std::string& soname, const std::string& path);

}  // namespace gpuwhy::collect
