// The commands on the pages say POD and NODE. For a real pod, gpuwhy knows what to put there.
#pragma once

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// For a real pod: puts its name, namespace, context and node into a kubectl command and the sentence before it.
void name_the_pod(const Situation& seen, std::string& text, std::string& command);

}  // namespace gpuwhy::advice
