// These functions tell whose a GPU is, where a scheduler and not the user decides that.
#pragma once

#include "core/facts/facts.h"

namespace gpuwhy::facts {

enum class Owner { kUser, kOthers, kUnknown };

// Outside a job or a pod, every GPU is the user's.
Owner owner_of(const Facts& facts, const Gpu& gpu);
inline bool is_allocated(const Facts& facts, const Gpu& gpu) { return owner_of(facts, gpu) == Owner::kUser; }
// True if GPUs are reachable, and nothing says whether any of them is the user's.
bool is_allocation_unknown(const Facts& facts);

// True in a batch job or a pod.
bool is_scheduled(const Facts& facts);
// True if one of Slurm's variables says that the job has a GPU, or a share of one.
bool slurm_names_gpus(const Facts& facts);
// True only if Slurm itself says that it hands out GPUs here, and gave this job none.
bool is_job_without_gpu(const Facts& facts);

}  // namespace gpuwhy::facts
