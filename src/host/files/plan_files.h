// This finds and opens the files that `lint` is given.
#pragma once

#include <string>
#include <vector>

#include "core/plans/plans.h"

namespace gpuwhy::files {

// Files or folders; "-" is standard input. One file's error does not keep the others from being read.
plans::Plans read_plans(const std::vector<std::string>& paths);

}  // namespace gpuwhy::files
