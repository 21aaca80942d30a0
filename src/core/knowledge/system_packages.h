// These functions tell what a system package holds by its name.
#pragma once

#include <string>

namespace gpuwhy::knowledge {

// True for a package or an installer that holds the driver's libraries.
bool is_driver_package(const std::string& package);
// "cuda" and "cuda-runtime" hold the driver among much else.
bool is_cuda_bundle(const std::string& package);

}  // namespace gpuwhy::knowledge
