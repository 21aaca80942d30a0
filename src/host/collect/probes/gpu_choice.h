// GPUs are shared: a context costs memory, and on an exclusive GPU it locks others out. This decides who gets one.
#pragma once

#include <vector>

#include "core/facts/facts.h"

namespace gpuwhy::collect {

struct GpuChoice {
  bool is_for_load = false;
  std::vector<int> named;  // by the user, with nvidia-smi's numbers
};

// kNone if a context may be made on this GPU, given how the others have fared in `run`.
facts::Skip reason_to_skip(const facts::Facts& facts, const GpuChoice& choice, const facts::ProbeRun& run,
                           const facts::Gpu& gpu);

}  // namespace gpuwhy::collect
