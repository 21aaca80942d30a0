// Experiments prove a cause by curing the failure.
#pragma once

#include "core/facts/facts.h"
#include "host/collect/software.h"

namespace gpuwhy::prove {

// Reruns a probe that failed, with one thing changed at a time, until a change cures it. Each try becomes a fact.
void run_experiments(facts::Facts& facts, collect::Prober& prober, collect::Software& software);

}  // namespace gpuwhy::prove
