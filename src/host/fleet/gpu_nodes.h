// These functions read what a Kubernetes node says of its GPUs and of itself.
#pragma once

#include <set>

#include "host/fleet/kubectl.h"

namespace gpuwhy::fleet {

inline constexpr const char* kWholeGpu = "nvidia.com/gpu";

// Memory or cores of a GPU, which sharing schedulers count beside the GPUs themselves.
bool is_gpu_portion(std::string_view name);

int allocatable(const Json& node, const std::string& resource);
int capacity(const Json& node, const std::string& resource);
// Those that it has some of, the whole GPU first and portions last.
Words offered_gpu_resources(const Json& node);
// False where one unit of nvidia.com/gpu is a turn on a GPU, or a MIG instance.
bool offers_whole_gpus(const Json& node);
// 0 if it does not say.
int count_gpus(const Json& node);
// Empty unless the device plugin has taken some of the node's devices out of use.
std::string unhealthy_devices(const Json& node);

// By a label of NVIDIA's, of Node Feature Discovery's or of a cloud's.
bool is_labelled_gpu_node(const Json& node);
bool has_gpus(const Json& node);
// The nodes whose GPUs are given by resource claims.
std::set<std::string> nodes_with_claims(const Cluster& cluster, const Json& nodes, const Limit& limit);

// Empty if it has no reason to offer no GPU.
std::string reason_to_offer_none(const Json& node);
// "is cordoned". Empty if it takes new pods that have these tolerations.
std::string why_out_of_service(const Json& node, const Json& tolerations);

}  // namespace gpuwhy::fleet
