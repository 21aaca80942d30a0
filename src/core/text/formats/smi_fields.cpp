#include "core/text/formats/smi_fields.h"

#include "core/base/strings.h"

namespace gpuwhy::text {
namespace {

using base::contains;
using base::is_one_of;
using base::leading_int;
using facts::Gpu;

bool is_yes(std::string_view value) { return value == "Yes" || leading_int(value).value_or(0) > 0; }

void set_identity(Gpu& gpu, std::string_view section, std::string_view key, std::string_view value) {
  if (is_one_of(key, {"product_name", "name", "gpu_name"}) && gpu.name.empty() && !contains(section, "licens") &&
      !contains(section, "process")) {
    gpu.name = value;
  }
  if (is_one_of(key, {"uuid", "gpu_uuid"})) gpu.uuid = value;
  if (key == "pci_bus_id") gpu.pci = facts::pci_key(value);
  if (key == "minor_number") gpu.minor = leading_int(value);
  if (key == "index" && section.empty()) gpu.index = leading_int(value);
  if (key == "compute_cap") {
    const auto capability = base::Version::parse(value);
    if (capability && capability->major() < 100) gpu.sm = capability->major() * 10 + capability->minor() % 10;
  }
  if (key == "virtualization_mode") gpu.vgpu = base::lower(value) == "vgpu";
  if (key == "license_status") gpu.licensed = value.starts_with("Licensed");
}

void set_use(Gpu& gpu, std::string_view section, std::string_view key, std::string_view value) {
  // A MIG instance's memory comes first, so the GPU's own replaces it.
  const bool in_memory = section == "fb_memory_usage";
  if ((in_memory && key == "total") || key.starts_with("memory_total")) gpu.total_mib = leading_int(value);
  if ((in_memory && key == "used") || key.starts_with("memory_used")) gpu.used_mib = leading_int(value);
  if ((section == "utilization" && key == "gpu") || key == "gpu_util" || key.starts_with("utilization_gpu")) {
    gpu.utilisation = leading_int(value);
  }
  if (key == "compute_mode") gpu.mode = compute_mode_named(value);
  if ((section == "mig_mode" && key == "current") || is_one_of(key, {"current_mig", "mig_mode_current"})) {
    gpu.mig = value == "Enabled";
  }
  if (key == "gpu_instance_id" && section == "mig_device") gpu.mig_instances = gpu.mig_instances.value_or(0) + 1;
  if (is_one_of(key, {"mig_device", "mig_devices"}) && value == "None") gpu.mig_instances = 0;
  if (key == "type" && contains(value, "C")) gpu.processes = gpu.processes.value_or(0) + 1;
  if (key == "processes" && value == "None") gpu.processes = 0;
}

void set_health(Gpu& gpu, std::string_view section, std::string_view key, std::string_view value) {
  if ((section == "volatile" && contains(key, "uncorrectable")) || key == "ecc_errors_uncorrected_volatile_total") {
    gpu.uncorrected_errors = gpu.uncorrected_errors.value_or(0) + leading_int(value).value_or(0);
  }
  if ((section == "remapped_rows" && key == "pending") ||
      is_one_of(key, {"remapped_row_pending", "remapped_rows_pending", "pending_page_blacklist"})) {
    gpu.remap_pending = is_yes(value);
  }
  if (is_one_of(key, {"remapping_failure_occurred", "remapped_row_failure", "remapped_rows_failure"})) {
    gpu.remap_failed = is_yes(value);
  }
  if (key == "reset_required") gpu.needs_reset = is_yes(value);
  if (key == "gpu_recovery_action") gpu.needs_reset = base::contains_any(value, {"Reset", "Reboot"});
  if (section == "fabric" && key == "state") gpu.fabric_ready = !is_one_of(value, {"In Progress", "Not Started"});
  const bool is_fabric_status = (section == "fabric" && key == "status") || key == "fabric_status";
  if (is_fabric_status && gpu.fabric_ready == true &&
      !base::contains_any(base::lower(value), {"success", "not supported"}))
    gpu.fabric_ready = false;
  if (value == "Active" && contains(key, "slowdown") && gpu.slowdowns.size() < 4) {
    const char* reason = contains(key, "brake")     ? "power brake"
                         : contains(key, "thermal") ? "heat"
                                                    : "hardware slowdown";
    if (!base::includes(gpu.slowdowns, reason)) gpu.slowdowns.emplace_back(reason);
  }
}

void set_link(Gpu& gpu, std::string_view section, std::string_view key, std::string_view value) {
  const auto is = [&](std::string_view in, std::string_view plain, std::initializer_list<std::string_view> others) {
    return (section == in && key == plain) || is_one_of(key, others);
  };
  if (is("link_width", "max", {"max_link_width", "pcie_link_width_max"})) gpu.max_link_width = leading_int(value);
  if (is("link_width", "current", {"current_link_width", "pcie_link_width_current"}))
    gpu.link_width = leading_int(value);
  if (is("pcie_generation", "max", {"max_link_gen", "pcie_link_gen_max"})) gpu.max_link_generation = leading_int(value);
  if (is("pcie_generation", "current", {"current_link_gen", "pcie_link_gen_current"})) {
    gpu.link_generation = leading_int(value);
  }
}

}  // namespace

std::string field_key(std::string_view name) { return base::join(base::words(base::lower(name), " ._-[]%"), "_"); }

std::optional<facts::ComputeMode> compute_mode_named(std::string_view name) {
  const std::string text = base::lower(name);
  if (text == "default") return facts::ComputeMode::kDefault;
  if (text == "prohibited") return facts::ComputeMode::kProhibited;
  if (base::starts_with_any(text, {"e. ", "exclusive"})) return facts::ComputeMode::kExclusive;
  return std::nullopt;
}

void set_smi_field(Gpu& gpu, std::string_view section, std::string_view key, std::string_view value) {
  if (value.empty() || is_one_of(value, {"N/A", "[N/A]", "Unknown Error", "[Not Supported]"})) return;
  for (const auto set : {set_identity, set_use, set_health, set_link}) set(gpu, section, key, value);
}

}  // namespace gpuwhy::text
