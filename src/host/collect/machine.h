// These functions examine this machine, layer by layer, and return what they find as facts.
#pragma once

#include <functional>

#include "core/knowledge/causes.h"
#include "host/collect/software.h"

namespace gpuwhy::collect {

// Called as each layer is finished, with the facts so far.
using Progress = std::function<void(const facts::Facts&, knowledge::Layer)>;

facts::Facts collect_machine(const os::Root& root, Prober& prober, Software& software, const Progress& progress);

// For what the driver has logged since.
void reread_kernel_log(const os::Root& root, facts::Facts& facts);

// Only which GPUs and driver there are, as far as that shows without a context.
facts::Facts identify_machine(const os::Root& root, Prober& prober);

}  // namespace gpuwhy::collect
