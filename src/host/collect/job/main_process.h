// This function finds the process of a container whose environment is to be checked.
#pragma once

#include "host/trace/job/process_context.h"

namespace gpuwhy::collect {

// Of the container that we were let into: the process that uses CUDA, or else the one behind its wrappers.
// Empty if none can be read.
std::optional<trace::ProcessContext> main_process();

}  // namespace gpuwhy::collect
