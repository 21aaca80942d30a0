#pragma once

#include "host/trace/job/stalls.h"

namespace gpuwhy::trace {

// For processes that we do not trace.
Holder attaching_holder();

}  // namespace gpuwhy::trace
