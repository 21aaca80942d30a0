// These functions tell what a pod's containers ask for, how they fared, and which of them to examine.
#pragma once

#include <map>

#include "host/fleet/kubectl.h"

namespace gpuwhy::fleet {

const Json& status_of(const Json& pod, const std::string& container);
// How it last ended. Null if it never has.
const Json& ending_of(const Json& status);

// How many of each GPU resource one node must have for the pod.
std::map<std::string, int> gpu_requests(const Json& pod);
bool has_claims(const Json& pod);
// KAI Scheduler and Run:ai give part of a GPU for an annotation.
bool has_gpu_fraction(const Json& pod);

// The one that is wanted, or with no name, the one that most bears on the GPU. Throws FleetError.
const Json& choose_container(const Json& pod, const std::string& wanted);

}  // namespace gpuwhy::fleet
