// Is there a GPU, and is it sound?
#include <fmt/format.h>

#include <set>

#include "core/base/strings.h"
#include "core/diagnose/case/describe.h"
#include "core/diagnose/verdict.h"
#include "core/knowledge/hardware.h"

namespace gpuwhy::diagnose {
namespace {

void absence(const Situation& seen, Verdicts& verdicts) {
  if (seen.facts.source != facts::Source::kMachine || !seen.cuda_failed_to_start() || !seen.gpus().empty() ||
      was_given_no_gpu(seen))
    return;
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
  if (seen.facts.source == facts::Source::kMachine && seen.has("no-devices-found") &&
      !seen.has_any({"container", "slurm"}) && !devices.empty()) {
    verdicts.push_back({"gpu-init-failed",
                        Stance::kSupports,
                        {{"the GPU is on the bus and the module is loaded", "/sys/bus/pci/devices"}}});
  }
}

// In a text the GPU's own report is all there is. On a machine, a probe must fail on that GPU too.
Standing standing_of(const Situation& seen, const Gpu& gpu) {
  if (seen.facts.source != facts::Source::kMachine) return Standing::kFault;
  const auto* failure = seen.cuda_failure();
  return failure != nullptr && (!failure->gpu || failure->gpu == gpu.ordinal) ? Standing::kFaultIfItExplains
                                                                              : Standing::kWarning;
}

void health(const Situation& seen, const Gpu& gpu, Verdicts& verdicts) {
  const auto show = [&](const char* cause, const std::string& what, Standing standing) {
    verdicts.push_back({cause,
                        Stance::kShows,
                        {{name_gpus({gpu.number()}) + " " + what, gpu.origin.source}},
                        standing,
                        {gpu.number()}});
  };
  const Standing standing = standing_of(seen, gpu);
  const Standing milder = standing == Standing::kFault ? Standing::kFaultIfItExplains : standing;
  if (gpu.remap_failed == true && seen.facts.source != facts::Source::kMachine)
    show("gpu-memory-fault", "failed to remap a bad memory row", standing);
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

void past_errors(const Situation& seen, Verdicts& verdicts) {
  static const std::map<std::string, const char*> lasting = {
      {"ecc-error", "gpu-memory-fault"}, {"fell-off-bus", "gpu-fell-off-bus"}, {"link-error", "gpu-link-degraded"}};
  std::set<std::string> addresses;
  for (const facts::Xid& xid : seen.facts.logs.xids) {
    addresses.insert(xid.pci);
    const auto* kind = knowledge::find_xid(xid.code);
    if (seen.facts.source == facts::Source::kMachine && !seen.is_failing() && kind != nullptr &&
        lasting.contains(kind->sign) && !kind->needs_service && !xid.is_harmless()) {
      verdicts.push_back({lasting.at(kind->sign), Stance::kShows, {{xid.text, xid.origin.source}}, Standing::kWarning});
    }
  }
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

void judge_hardware(const Situation& seen, Verdicts& verdicts) {
  absence(seen, verdicts);
  pci_state(seen, verdicts);
  for (const Gpu& gpu : seen.gpus()) {
    if (seen.facts.source != facts::Source::kMachine || gpu.ordinal || seen.cuda_failed_to_start())
      health(seen, gpu, verdicts);
  }
  past_errors(seen, verdicts);
}

}  // namespace gpuwhy::diagnose
