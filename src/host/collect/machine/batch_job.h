// This collector finds out whether we are in a batch job, and what its scheduler gave it.
#pragma once

#include "host/collect/probes/prober.h"

namespace gpuwhy::collect {

// After the variables are among the facts. It may ask the user's own scontrol.
void collect_batch_job(Prober& prober, facts::Facts& facts);

}  // namespace gpuwhy::collect
