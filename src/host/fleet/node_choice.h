// These functions tell which nodes a pod may use, by the scheduler's rules for taints, selectors and node affinity.
#pragma once

#include "host/fleet/kubectl.h"

namespace gpuwhy::fleet {

bool tolerates(const Json& tolerations, const Json& taint);
// Those that keep a new pod off the node.
Json untolerated_taints(const Json& node, const Json& tolerations);
// As kubectl writes it: KEY[=VALUE]:EFFECT
std::string taint_text(const Json& taint);

// The first demand of the pod's nodeSelector or required affinity that the node fails. Empty if it meets them all.
std::string unmet_selection(const Json& spec, const Json& node);

}  // namespace gpuwhy::fleet
