// These rules ask why the nvidia module does not load, or does not take the GPU.
#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/diagnose/rules/rules.h"
#include "core/knowledge/hardware.h"

namespace gpuwhy::diagnose {
namespace {

std::vector<std::pair<int, Evidence>> compute_capabilities(const Situation& seen) {
  std::vector<std::pair<int, Evidence>> all;
  for (const Gpu& gpu : seen.gpus()) {
    if (gpu.sm) all.push_back({*gpu.sm, {gpu.name.empty() ? "the GPU" : gpu.name, gpu.origin.source}});
  }
  for (const facts::PciDevice& device : seen.facts.hardware.pci_devices) {
    const bool is_ours = !device.is_switch && !base::starts_with_any(device.driver, {"vfio", "pci-stub"});
    const auto sm = !is_ours ? std::nullopt : knowledge::sm_of_pci_device(device.device_id);
    if (sm) all.push_back({*sm, {"the GPU at " + device.address, "/sys/bus/pci/devices"}});
  }
  return all;
}

facts::Resolved<Version> installed_driver(const Situation& seen) {
  return seen.driver().is_known() ? seen.driver() : seen.get(seen.facts.driver.library_version);
}

void fit_of_driver_and_gpu(const Situation& seen, Verdicts& verdicts) {
  if (seen.has("smi-works") && !seen.has("smi-fails")) return;
  const auto driver = installed_driver(seen);
  const auto flavor = seen.get(seen.facts.driver.module_flavor);
  const Stance stance = seen.cuda_failed_to_start() ? Stance::kShows : Stance::kSupports;
  const Standing standing = stance == Stance::kShows ? Standing::kFault : Standing::kFaultIfItExplains;
  for (const auto& [sm, gpu] : compute_capabilities(seen)) {
    const auto* architecture = knowledge::find_architecture(sm);
    if (architecture == nullptr) continue;
    const auto add = [&, &gpu = gpu](const char* cause, std::string_view needs, Evidence found) {
      verdicts.push_back(
          {cause,
           stance,
           {{fmt::format("{} is {}, which {}", gpu.text, architecture->name, needs), gpu.source}, std::move(found)},
           standing});
    };
    const int branch = driver.value.major();
    const Evidence version{"the driver is " + driver.value.text(), driver.origin.source};
    if (driver.is_known() && architecture->last_driver && branch > *architecture->last_driver) {
      add("gpu-unsupported-by-driver", fmt::format("drivers after {} no longer support", *architecture->last_driver),
          version);
    } else if (driver.is_known() && architecture->first_driver && branch < *architecture->first_driver) {
      add("gpu-unsupported-by-driver", fmt::format("needs driver {} or later", *architecture->first_driver), version);
    } else if (flavor.value == "proprietary" && architecture->open_module == "required") {
      add("wrong-module-flavor", "needs the open module", {"the module is the proprietary one", flavor.origin.source});
    } else if (flavor.value == "open" && architecture->open_module == "unsupported") {
      add("wrong-module-flavor", "needs the proprietary module", {"the module is the open one", flavor.origin.source});
    }
  }
}

// A post seldom says which module it has, but its symptom is that of the proprietary one on such a GPU.
void open_module_needed(const Situation& seen, Verdicts& verdicts) {
  if ((seen.has("smi-works") && !seen.has("smi-fails")) || seen.get(seen.facts.driver.module_flavor).is_known() ||
      !seen.has_any({"no-devices-found", "init-adapter-failed"}))
    return;
  const auto driver = installed_driver(seen);
  for (const auto& [sm, gpu] : compute_capabilities(seen)) {
    const auto* architecture = knowledge::find_architecture(sm);
    if (architecture == nullptr || architecture->open_module != "required" ||
        (driver.is_known() && driver.value.major() < architecture->first_driver))
      continue;
    verdicts.push_back(
        {"wrong-module-flavor",
         Stance::kSupports,
         {{fmt::format("{} is {}, which works only with the open module", gpu.text, architecture->name), gpu.source}}});
  }
}

void dkms_listing(const Situation& seen, Verdicts& verdicts) {
  const auto kernel = seen.get(seen.facts.driver.kernel_release);
  const auto& built = seen.facts.driver.other_module.observations();
  if (!kernel.is_known() || built.empty()) return;
  const bool has_one = std::ranges::any_of(built, [&](const auto& module) { return module.value == kernel.value; });
  verdicts.push_back({"driver-module-not-built",
                      has_one ? Stance::kDoubts : Stance::kShows,
                      {{"DKMS has built the module for " + built.back().value, built.back().origin.source},
                       {"the running kernel is " + kernel.value, kernel.origin.source}}});
}

// True if it found the cause.
bool module_files(const Situation& seen, Verdicts& verdicts) {
  const Facts& facts = seen.facts;
  const auto file = seen.get(facts.driver.module_file);
  const auto other = seen.get(facts.driver.other_module);
  const auto library = seen.get(facts.driver.library_version);
  const Evidence none{"there is no nvidia module for kernel " + seen.get(facts.driver.kernel_release).value,
                      file.origin.source};
  if (file.is_absent() && other.is_known()) {
    certain_fault(verdicts, "driver-module-not-built",
                  {none, {"the driver is installed: " + other.value, other.origin.source}});
  } else if (file.is_absent() && library.is_known()) {
    likely_fault(verdicts, "driver-module-not-built",
                 {none, {"the libraries of driver " + library.value.text() + " are installed", library.origin.source}});
  } else if (file.is_absent()) {
    certain_fault(verdicts, "driver-not-installed",
                  {none, {"no library of the driver was found either", "the loader's search"}});
  }
  if (file.state == facts::State::kUnknown) {
    const Evidence unseen{"the GPU is on the bus and the host has loaded no module; its files cannot be seen from here",
                          file.origin.source};
    for (const char* cause : {"driver-not-installed", "driver-module-not-built"})
      verdicts.push_back({cause, Stance::kSupports, {unseen}});
  }
  if (!file.is_known()) return file.is_absent();
  rule_out(verdicts, {"driver-not-installed", "driver-module-not-built"});

  const auto secure_boot = seen.get(facts.driver.secure_boot);
  const auto is_signed = seen.get(facts.driver.module_signed);
  if (secure_boot.is_known() && !secure_boot.value) rule_out(verdicts, {"secure-boot-blocks-module"});
  if (!secure_boot.value) return false;
  const Evidence enforced{"the kernel loads only signed modules", secure_boot.origin.source};
  if (is_signed.is_known() && !is_signed.value) {
    certain_fault(verdicts, "secure-boot-blocks-module", {enforced, {file.value + " is not signed", file.value}});
    return true;
  }
  verdicts.push_back({"secure-boot-blocks-module", Stance::kSupports, {enforced}});
  return false;
}

void module_absent(const Situation& seen, Verdicts& verdicts) {
  const Facts& facts = seen.facts;
  if (!seen.cuda_failed_to_start() || !seen.has("gpu-on-bus") || seen.has("smi-works")) return;
  const auto is_foreign = [](const facts::PciDevice& device) {
    return device.is_switch || (!device.driver.empty() && device.driver != "nvidia");
  };
  const auto gpu = std::ranges::find(facts.hardware.pci_devices, false, &facts::PciDevice::is_switch);
  if (gpu == facts.hardware.pci_devices.end()) return;
  const bool all_taken = std::ranges::all_of(facts.hardware.pci_devices, is_foreign);
  const Evidence taken{fmt::format("{} is bound to {}", gpu->address, gpu->driver),
                       "/sys/bus/pci/devices/" + gpu->address};
  const bool is_absent = seen.get(facts.driver.module_version).is_absent();
  // nouveau takes any GPU that nvidia leaves free, so it is the cause only if nvidia could load.
  const bool is_reserved = all_taken && base::starts_with_any(gpu->driver, {"vfio", "pci-stub"});
  if (!is_reserved && is_absent && module_files(seen, verdicts)) return;
  if (all_taken && (is_reserved || !is_absent || seen.get(facts.driver.module_file).is_known())) {
    certain_fault(verdicts, "gpu-held-by-other-driver", {taken});
  } else if (all_taken) {
    verdicts.push_back({"gpu-held-by-other-driver", Stance::kFavours, {taken}});
  } else if (const auto blacklist = seen.get(facts.driver.module_blacklist); is_absent && blacklist.is_known()) {
    likely_fault(verdicts, "gpu-held-by-other-driver", {{blacklist.value, blacklist.origin.source}});
  } else {
    rule_out(verdicts, {"gpu-held-by-other-driver"}, Stance::kDoubts);
  }
  if (is_absent) {
    rule_out(verdicts, {"container-has-no-gpu", "driver-library-not-found", "container-capability-missing",
                        "container-toolkit-missing", "visible-devices-hides-gpu", "container-lost-gpu",
                        "driver-version-mismatch"});
  }
}

}  // namespace

Rules kernel_module_rules() {
  return {{fit_of_driver_and_gpu},
          {open_module_needed, {kText, kPlan}},
          {dkms_listing, {kText, kPlan}},
          {module_absent, {kMachine}}};
}

}  // namespace gpuwhy::diagnose
