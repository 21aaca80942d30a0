#pragma once

#include "diagnose/case.h"

namespace gpuwhy::diagnose {

// For a real pod: puts its name, namespace, context and node into a kubectl command and the sentence before it.
void name_the_pod(const Case& seen, std::string& text, std::string& command);

}  // namespace gpuwhy::diagnose
