// From what the user typed to what is to be examined. All of it throws UsageError.
#pragma once

#include "cli/commands.h"
#include "collect/software.h"

namespace gpuwhy::cli {

collect::Subject subject_of(const CheckOptions& options, const os::Environment& environment);
std::string why_python_failed(const facts::Facts& facts);
trace::Clock::duration as_duration(double seconds);

// Puts the GPU and the driver that the user names in place of any in the facts.
void apply_target(const TargetOptions& target, facts::Facts& facts);

}  // namespace gpuwhy::cli
