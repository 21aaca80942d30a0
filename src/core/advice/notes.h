// Beside its findings, an answer says which suspects are cleared and what was not checked.
#pragma once

#include "core/advice/answer.h"

namespace gpuwhy::advice {

std::vector<std::string> notes(const Situation& seen, const Answer& answer);
std::vector<facts::Unchecked> unchecked(const Situation& seen);

}  // namespace gpuwhy::advice
