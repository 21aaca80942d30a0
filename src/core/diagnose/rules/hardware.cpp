// These rules ask whether there is a GPU, and whether it is sound.
#include <fmt/format.h>

#include <set>

#include "core/base/strings.h"
#include "core/diagnose/case/describe.h"
#include "core/diagnose/rules/rules.h"
#include "core/knowledge/hardware.h"

namespace gpuwhy::diagnose {
namespace {

void absence(const Situation& seen, Verdicts& verdicts) {
  if (!seen.cuda_failed_to_start() || !seen.gpus().empty() || was_given_no_gpu(seen)) return;
  const auto count = seen.get(seen.facts.hardware.pci_gpu_count);
  const auto blacklist = seen.get(seen.facts.driver.module_blacklist);
  if (count.is_known() && count.value == 0 && blacklist.is_known()) {
    likely_fault(verdicts, "gpu-held-by-other-driver",
                 {{blacklist.value, blacklist.origin.source},
                  {"no GPU is on the bus, as when a laptop is set to its integrated GPU", count.origin.source}});
  } else if (count.is_known() && count.value == 0) {
    certain_fault(verdicts, "gpu-absent", {{"no PCI device is an NVIDIA GPU", count.origin.source}});
    if (seen.has("container"))
      verdicts.back().evidence.push_back(
          {"a container sees its host's PCI bus, so the host has none to give it", "inference"});
  } else if (!count.is_known() && seen.get(seen.facts.driver.module_version).is_absent() && !seen.has("nodes-listed")) {
    likely_fault(verdicts, "gpu-absent",
                 {{count.reason + ", and there is no NVIDIA module or device node", count.origin.source}});
  }
}

void pci_state(const Situation& seen, Verdicts& verdicts) {
  const Standing standing = seen.cuda_failed_to_start() ? Standing::kFault : Standing::kFaultIfItExplains;
  for (const facts::PciDevice& device : seen.facts.hardware.pci_devices) {
    const std::string source = "/sys/bus/pci/devices/" + device.address;
    // Another card's trouble is not why this one fails.
    const bool others_work =
        seen.has("smi-works") && !seen.has_any({"unknown-error", "no-device-handle", "fell-off-bus"});
    const bool is_ours = device.driver == "nvidia" || (device.driver.empty() && !device.has_memory);
    const Standing beside_others =
        is_ours && seen.has("cuda-works") ? standing_of_broken(seen, false) : Standing::kWarning;
    // A GPU that was switched off on purpose reads the same.
    if (!device.answers && !seen.get(seen.facts.driver.module_blacklist).is_known()) {
      verdicts.push_back({"gpu-fell-off-bus",
                          Stance::kCertain,
                          {{device.address + " reads as all ones", source}},
                          others_work ? beside_others : standing});
    } else if (!device.has_memory) {
      verdicts.push_back({"gpu-init-failed",
                          Stance::kShows,
                          {{device.address + " was given no memory addresses (BARs)", source}},
                          others_work ? beside_others : standing});
    }
  }
  const auto& devices = seen.facts.hardware.pci_devices;
  if (!devices.empty() && std::ranges::all_of(devices, &facts::PciDevice::answers) && !seen.has("fell-off-bus")) {
    rule_out(verdicts, {"gpu-fell-off-bus"}, Stance::kDoubts);
  }
}

void on_bus_but_unlisted(const Situation& seen, Verdicts& verdicts) {
  if (seen.has("no-devices-found") && !seen.has_any({"container", "slurm"}) &&
      !seen.facts.hardware.pci_devices.empty()) {
    verdicts.push_back({"gpu-init-failed",
                        Stance::kSupports,
                        {{"the GPU is on the bus and the module is loaded", "/sys/bus/pci/devices"}}});
  }
}

Verdict verdict_on_health(const char* cause, const Gpu& gpu, const std::string& what, Standing standing) {
  return {
      cause, Stance::kShows, {{name_gpus({gpu.number()}) + " " + what, gpu.origin.source}}, standing, {gpu.number()}};
}

void health(const Situation& seen, const Gpu& gpu, Standing standing, Verdicts& verdicts) {
  const auto show = [&](const char* cause, const std::string& what, Standing its_standing) {
    verdicts.push_back(verdict_on_health(cause, gpu, what, its_standing));
  };
  const Standing milder = standing == Standing::kFault ? Standing::kFaultIfItExplains : standing;
  if (gpu.remap_pending == true) show("gpu-memory-fault", "waits for a reset to retire bad memory", standing);
  if (gpu.uncorrected_errors > 0)
    show("gpu-memory-fault", fmt::format("has had {} uncorrectable memory error(s)", *gpu.uncorrected_errors), milder);
  if (!gpu.slowdowns.empty()) {
    const bool only_heat = gpu.slowdowns == std::vector<std::string>{"heat"};
    show("gpu-throttled", "is slowed down: " + base::join(gpu.slowdowns, ", "), only_heat ? milder : standing);
  }
  // Half the width is how many slots, laptops and cloud machines are wired.
  if (!seen.facts.probes.test && gpu.link_width > 0 && gpu.max_link_width &&
      *gpu.link_width * 2 < *gpu.max_link_width) {
    show("gpu-link-degraded",
         fmt::format("has a PCIe link of x{}, and can do x{}", *gpu.link_width, *gpu.max_link_width), milder);
  }
}

// In a text the GPU's own report is all there is.
void listed_health(const Situation& seen, Verdicts& verdicts) {
  for (const Gpu& gpu : seen.gpus()) {
    if (gpu.remap_failed == true)
      verdicts.push_back(
          verdict_on_health("gpu-memory-fault", gpu, "failed to remap a bad memory row", Standing::kFault));
    health(seen, gpu, Standing::kFault, verdicts);
  }
}

// On a machine, a probe must fail on that GPU too.
void probed_health(const Situation& seen, Verdicts& verdicts) {
  const auto* failure = seen.cuda_failure();
  for (const Gpu& gpu : seen.gpus()) {
    if (!gpu.ordinal && !seen.cuda_failed_to_start()) continue;
    const bool has_failed = failure != nullptr && (!failure->gpu || failure->gpu == gpu.ordinal);
    health(seen, gpu, has_failed ? Standing::kFaultIfItExplains : Standing::kWarning, verdicts);
  }
}

void past_errors(const Situation& seen, Verdicts& verdicts) {
  static const std::map<std::string, const char*> lasting = {
      {"ecc-error", "gpu-memory-fault"}, {"fell-off-bus", "gpu-fell-off-bus"}, {"link-error", "gpu-link-degraded"}};
  if (seen.is_failing()) return;
  for (const facts::Xid& xid : seen.facts.logs.xids) {
    const auto* kind = knowledge::find_xid(xid.code);
    if (kind != nullptr && lasting.contains(kind->sign) && !kind->needs_service && !xid.is_harmless())
      verdicts.push_back({lasting.at(kind->sign), Stance::kShows, {{xid.text, xid.origin.source}}, Standing::kWarning});
  }
}

void errors_of_several_kinds(const Situation& seen, Verdicts& verdicts) {
  std::set<std::string> addresses;
  for (const facts::Xid& xid : seen.facts.logs.xids) addresses.insert(xid.pci);
  if (seen.has("xid-driver") && seen.has("xid-application")) {
    rule_out(verdicts, {"program-kernel-fault"}, Stance::kDoubts);
    if (addresses.size() == 1 && seen.gpus().size() > 1) {
      verdicts.push_back({"gpu-memory-fault",
                          Stance::kSupports,
                          {{"errors of several kinds all strike one card of several, " + *addresses.begin(),
                            seen.facts.logs.xids.front().origin.source}}});
    }
  }
}

}  // namespace

Rules hardware_rules() {
  return {{absence, {kMachine}},
          {pci_state},
          {on_bus_but_unlisted, {kMachine}},
          {listed_health, {kText, kPlan}},
          {probed_health, {kMachine}},
          {past_errors, {kMachine}},
          {errors_of_several_kinds}};
}

}  // namespace gpuwhy::diagnose
