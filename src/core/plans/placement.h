// These functions give plans the GPU and the driver that they will meet, from other files or from the user.
#pragma once

#include <vector>

#include "core/plans/plans.h"

namespace gpuwhy::plans {

// Where the files describe one image and where it runs, that image is judged for those nodes.
void share_placement(std::vector<facts::Facts>& plans);

// The GPU and the driver of `target`, where it has them, take the place of those that the files name.
void apply_target(const facts::Facts& target, Plans& plans);

}  // namespace gpuwhy::plans
