// Each tries the changes of one kind that could matter here, and returns true if one cured the failure.
#pragma once

#include "prove/laboratory.h"

namespace gpuwhy::prove {

bool try_other_library(Laboratory& lab);
bool try_allocated_gpus(Laboratory& lab);
bool try_higher_limit(Laboratory& lab);
bool try_without_jit_cache(Laboratory& lab);
bool try_without_mps(Laboratory& lab);
bool try_each_gpu(Laboratory& lab);

// For a framework only.
bool try_missing_libraries(Laboratory& lab);
bool try_drivers_libcuda(Laboratory& lab);

// These remove everything first, and then narrow down to the least that must go.
bool try_without_preloads(Laboratory& lab);
bool try_without_variables(Laboratory& lab);
bool try_without_path_entries(Laboratory& lab);

}  // namespace gpuwhy::prove
