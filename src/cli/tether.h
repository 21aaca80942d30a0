#pragma once

#include "cli/commands.h"

namespace gpuwhy::cli {

// On another machine nobody can end us, so we end when the time is up or whoever sent us has gone.
// The probes die with us.
void watch_tether(const CheckOptions& options);

}  // namespace gpuwhy::cli
