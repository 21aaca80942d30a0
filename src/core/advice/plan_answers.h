// Linted files get one answer together.
#pragma once

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// Each plan by itself; then the findings together, faults first, and each once.
Answer answer_for_plans(const std::vector<facts::Facts>& plans);

}  // namespace gpuwhy::advice
