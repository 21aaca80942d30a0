// A finding's fixes are the actions of its rules, worded, and then those of its cause's page that fit the case.
#pragma once

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// Also sets the summary, the message for an administrator, and in a linted file the place and the correction.
void add_fixes(const Situation& seen, Finding& finding, bool is_first);

}  // namespace gpuwhy::advice
