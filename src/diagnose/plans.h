#pragma once

#include "diagnose/diagnosis.h"

namespace gpuwhy::diagnose {

// Where the files describe one image and where it runs, that image is judged for those nodes.
void share_placement(std::vector<facts::Facts>& plans);

// Each plan by itself; then the findings together, faults first, and each once.
Diagnosis diagnose_plans(const std::vector<facts::Facts>& plans);

}  // namespace gpuwhy::diagnose
