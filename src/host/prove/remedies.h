// Each of these functions tries the changes of one kind that could matter here, and returns true if one cured the
// failure.
#pragma once

#include "host/prove/experimenter.h"

namespace gpuwhy::prove {

bool try_other_library(Experimenter& experimenter);
bool try_allocated_gpus(Experimenter& experimenter);
bool try_higher_limit(Experimenter& experimenter);
bool try_without_jit_cache(Experimenter& experimenter);
bool try_without_mps(Experimenter& experimenter);
bool try_each_gpu(Experimenter& experimenter);

// For a framework only.
bool try_missing_libraries(Experimenter& experimenter);
bool try_drivers_libcuda(Experimenter& experimenter);

// These remove everything first, and then narrow down to the least that must go.
bool try_without_preloads(Experimenter& experimenter);
bool try_without_variables(Experimenter& experimenter);
bool try_without_path_entries(Experimenter& experimenter);

}  // namespace gpuwhy::prove
