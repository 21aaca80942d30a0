#pragma once

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// Where the files describe one image and where it runs, that image is judged for those nodes.
void share_placement(std::vector<facts::Facts>& plans);

// Each plan by itself; then the findings together, faults first, and each once.
Answer answer_for_plans(const std::vector<facts::Facts>& plans);

}  // namespace gpuwhy::advice
