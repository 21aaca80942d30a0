// A change to one line of a linted file becomes a sentence and, where that is safe, the corrected line.
#pragma once

#include "core/advice/actions.h"

namespace gpuwhy::advice {

Wording word_line_change(const Situation& seen, const diagnose::action::ChangeLine& action);

}  // namespace gpuwhy::advice
