// A log beside a snapshot is taken to be of a program that ran on that machine.
#pragma once

#include "core/facts/facts.h"

namespace gpuwhy::explain {

// Makes `run`, with the trouble and the crash that the log shows, the machine's program. A clean run adds nothing.
void add_log(const facts::Facts& log, facts::ProgramRun run, facts::Facts& machine);

}  // namespace gpuwhy::explain
