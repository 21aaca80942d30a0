// This function runs the measurements of `gpuwhy test`.
#pragma once

#include "host/collect/python/interpreter.h"

namespace gpuwhy::collect {

struct LoadPlan {
  double seconds = 10;
  // Told what is going on, and what share of that is done.
  std::function<void(const std::string& part, double share)> progress;
  std::function<bool()> is_interrupted;
};

// For the GPUs on which the probe has passed. The interpreter, which may be null, is searched for a cuBLAS.
void run_load_test(const os::Root& root, Prober& prober, const Interpreter* interpreter, const LoadPlan& plan,
                   facts::Facts& facts);

}  // namespace gpuwhy::collect
