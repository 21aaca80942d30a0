// A fault in the packages that a linted file installs is mended at the line that asks for them.
#pragma once

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// Gives the finding its place, its fix, and if one line can do it, the correction.
void correct_packages(const Situation& seen, const facts::Plan& plan, Finding& finding);

}  // namespace gpuwhy::advice
