#pragma once

#include "cli/commands.h"

namespace gpuwhy::cli {

// On another machine nobody can end us, so we end when the time is up or whoever sent us has gone.
// We also give way before a limit on memory is reached.
// It returns in a child, which does the work; the probes die with that.
void watch_tether(const CheckOptions& options);

}  // namespace gpuwhy::cli
