// These functions tell which GPUs the user sees, and how to change that. allocation.h tells which are theirs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/facts/allocation.h"

namespace gpuwhy::facts {

// True if this index or UUID prefix is the GPU's.
bool names_gpu(const std::string& entry, const Gpu& gpu);

// The entries of CUDA_VISIBLE_DEVICES that the driver accepts, in order. Where `gpus` is empty, only their form is
// judged.
std::vector<std::string> accepted_entries(std::string_view value, const std::vector<Gpu>& gpus);

// The change that leaves only this GPU visible.
Change selecting(const Facts& facts, const Gpu& gpu);
// The change that makes exactly the user's GPUs visible. Empty if they have none, or it is not known which.
std::optional<Change> showing_allocation(const Facts& facts);

// True for a preloaded library that enforces a share of a GPU.
bool is_sharing_hook(std::string_view library);

}  // namespace gpuwhy::facts
