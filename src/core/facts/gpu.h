// A Gpu holds what a tool, the probe or the user has said of one GPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/facts/fact.h"

namespace gpuwhy::facts {

enum class ComputeMode { kDefault, kExclusive, kProhibited };

struct MigInstance {
  std::string uuid;  // "MIG-..."
  std::optional<std::int64_t> total_mib;
  std::optional<std::int64_t> used_mib;
  std::optional<int> processes;
};

// What is known of one GPU. An empty field was not seen. Where CUDA lists several MIG instances of a GPU, there is a
// record for each, and they share an index.
struct Gpu {
  std::string name;
  std::string uuid;
  std::string pci;
  std::optional<int> index;    // NVML's, which nvidia-smi shows
  std::optional<int> ordinal;  // CUDA's; empty for a GPU that is hidden from the user
  std::optional<int> minor;    // of /dev/nvidiaN
  std::optional<int> sm;       // compute capability: 86 is 8.6

  std::optional<ComputeMode> mode;
  std::optional<std::int64_t> total_mib;
  std::optional<std::int64_t> used_mib;
  std::optional<std::int64_t> reserved_mib;  // the part of used_mib that the driver keeps for itself
  std::optional<int> utilisation;
  std::optional<int> processes;

  std::optional<bool> mig;
  std::optional<int> mig_instances;
  std::vector<MigInstance> instances;
  std::optional<std::string> instance_uuid;  // of the one that has this ordinal
  std::optional<bool> vgpu;
  std::optional<bool> licensed;

  std::optional<std::int64_t> uncorrected_errors;  // since the driver was loaded
  std::optional<bool> remap_pending;
  std::optional<bool> remap_failed;
  std::optional<bool> retirement_pending;  // of a bad page, which stays in use until then
  std::optional<bool> needs_reset;
  std::optional<int> recovery_action;  // as NVML numbers them; 0 is none
  std::optional<bool> unreadable;      // nvidia-smi prints ERR! for its fields
  std::optional<bool> fabric_ready;
  std::optional<int> fabric_error;     // how joining the fabric ended, as an error of NVML
  std::vector<std::string> slowdowns;  // active reasons, other than idling or the ordinary power cap
  std::optional<int> link_width;
  std::optional<int> max_link_width;
  std::optional<int> link_generation;
  std::optional<int> max_link_generation;
  std::optional<int> memory_clock_khz;
  std::optional<int> memory_bus_bits;
  std::optional<bool> integrated;  // its memory is the host's

  Origin origin;

  // The number that the user knows it by.
  int number() const { return index.value_or(ordinal.value_or(0)); }
};

// Calls `visit(key, member pointer)` for each optional field, so that merging and JSON cannot miss one.
template <typename Visitor>
void for_each_optional_field(Visitor visit) {
  visit("index", &Gpu::index);
  visit("ordinal", &Gpu::ordinal);
  visit("minor", &Gpu::minor);
  visit("sm", &Gpu::sm);
  visit("compute_mode", &Gpu::mode);
  visit("total_mib", &Gpu::total_mib);
  visit("used_mib", &Gpu::used_mib);
  visit("reserved_mib", &Gpu::reserved_mib);
  visit("utilisation", &Gpu::utilisation);
  visit("processes", &Gpu::processes);
  visit("mig", &Gpu::mig);
  visit("mig_instances", &Gpu::mig_instances);
  visit("instance_uuid", &Gpu::instance_uuid);
  visit("vgpu", &Gpu::vgpu);
  visit("licensed", &Gpu::licensed);
  visit("uncorrected_errors", &Gpu::uncorrected_errors);
  visit("remap_pending", &Gpu::remap_pending);
  visit("remap_failed", &Gpu::remap_failed);
  visit("retirement_pending", &Gpu::retirement_pending);
  visit("needs_reset", &Gpu::needs_reset);
  visit("recovery_action", &Gpu::recovery_action);
  visit("unreadable", &Gpu::unreadable);
  visit("fabric_ready", &Gpu::fabric_ready);
  visit("fabric_error", &Gpu::fabric_error);
  visit("link_width", &Gpu::link_width);
  visit("max_link_width", &Gpu::max_link_width);
  visit("link_generation", &Gpu::link_generation);
  visit("max_link_generation", &Gpu::max_link_generation);
  visit("memory_clock_khz", &Gpu::memory_clock_khz);
  visit("memory_bus_bits", &Gpu::memory_bus_bits);
  visit("integrated", &Gpu::integrated);
}

// "00000000:3B:00.0", "0000:3b:00" and "3b:00.0" all give "0000:3b:00".
std::string pci_key(std::string_view address);

// Adds the GPU, or joins it to the record of the same GPU. What `gpu` says replaces what was known.
void merge_gpu(std::vector<Gpu>& gpus, Gpu gpu);

}  // namespace gpuwhy::facts
