// These functions find what stands between a pod that has no node and the cluster's GPUs.
#pragma once

#include <set>

#include "core/facts/facts.h"
#include "host/fleet/kubectl.h"

namespace gpuwhy::fleet {

// What the gates and the autoscaler's events tell.
void note_waiting(const Json& pod, const Json& events, facts::Facts& facts);
// A pod whose claim does not exist never reaches the scheduler, which then says nothing of it.
void note_missing_claims(const Cluster& cluster, const Json& pod, const Limit& limit, facts::Facts& facts);
// What the nodes tell: that one would do, or what is wrong with the one that comes nearest.
void note_placement(const Json& pod, const Json& nodes, const std::set<std::string>& with_claims, facts::Facts& facts);

}  // namespace gpuwhy::fleet
