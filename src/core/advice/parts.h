// What a report says beside its findings.
#pragma once

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// Adds the summary, the fixes of the cause's page that fit this case, and the message for an administrator.
void add_fixes(const Situation& seen, Finding& finding, bool is_first);

std::optional<knowledge::Step> next_step(const Situation& seen, const Answer& answer);
std::vector<std::string> notes(const Situation& seen, const Answer& answer);
std::vector<facts::Unchecked> unchecked(const Situation& seen);

std::string shell_line(const facts::Change& change);
// The shell line for an experiment's change, and how to make it last here.
std::vector<knowledge::Fix> fixes_for_change(const Situation& seen, const facts::Change& change);

// The line that makes a program use this GPU alone.
std::string select_gpu_command(const Situation& seen, const Gpu& gpu);

}  // namespace gpuwhy::advice
