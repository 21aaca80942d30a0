// A process that we do not trace is attached to for a moment, so that its stack can be read.
#pragma once

#include "host/trace/job/stalls.h"

namespace gpuwhy::trace {

ThreadPauser attaching_pauser();

}  // namespace gpuwhy::trace
