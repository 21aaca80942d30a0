// These rules are about a module that is loaded and still does not serve: versions, nvidia-uvm, the fabric, or its own
// state.
#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/diagnose/case/describe.h"
#include "core/diagnose/rules/rules.h"

namespace gpuwhy::diagnose {
namespace {

using facts::Access;
using facts::Result;

struct DriverHalves {
  Version module;
  bool agree = false;
  std::vector<Evidence> evidence;
};

// Compares NVML, not libcuda: a forward-compatibility libcuda differs from the module by design.
std::optional<DriverHalves> driver_halves(const Situation& seen) {
  const auto module = seen.get(seen.facts.driver.module_version);
  const auto libraries = seen.get(seen.facts.driver.library_version);
  if (!module.is_known() || !libraries.is_known()) return std::nullopt;
  // TensorFlow prints 535.54.03 as 535.54.3, and NVML leaves out the third part.
  return DriverHalves{module.value,
                      module.value.agrees_with(libraries.value),
                      {{"the loaded module is " + module.value.text(), module.origin.source},
                       {"the libraries are " + libraries.value.text(), libraries.origin.source}}};
}

void printed_halves(const Situation& seen, Verdicts& verdicts) {
  const auto halves = driver_halves(seen);
  if (!halves) return;
  if (!halves->agree) {
    verdicts.push_back({"driver-version-mismatch", Stance::kFavours, halves->evidence});
  } else if (!seen.has("versions-clash")) {
    rule_out(verdicts, {"driver-version-mismatch"});
  }
}

void probed_halves(const Situation& seen, Verdicts& verdicts) {
  const auto halves = driver_halves(seen);
  if (!halves) return;
  if (halves->agree) return rule_out(verdicts, {"driver-version-mismatch"});
  const bool has_right_copy = std::ranges::any_of(seen.facts.driver.libraries, [&](const facts::Library& library) {
    return library.soname == kLibcuda && library.version == halves->module;
  });
  const auto* nvml = seen.loaded(kNvml);
  const bool is_shadowed = has_right_copy || (seen.has("container") && nvml != nullptr && !nvml->is_from_host());
  verdicts.push_back(
      {is_shadowed ? "libcuda-shadowed" : "driver-version-mismatch", is_shadowed ? Stance::kShows : Stance::kCertain,
       halves->evidence,
       seen.has("versions-clash") || seen.has("no-device") ? Standing::kFault : Standing::kFaultIfItExplains});
}

void unified_memory(const Situation& seen, Verdicts& verdicts) {
  const auto* node = seen.node("/dev/nvidia-uvm");
  if (node == nullptr || !seen.has("smi-works") || !seen.cuda_failed_to_start()) return;
  const auto loaded = seen.get(seen.facts.driver.uvm_loaded);
  const auto major = seen.get(seen.facts.driver.uvm_major);
  Evidence evidence{"", node->path};
  if (loaded.is_known() && !loaded.value) {
    evidence = {"the nvidia_uvm module is not loaded", loaded.origin.source};
  } else if (node->access == Access::kMissing) {
    evidence.text = node->path + " does not exist";
  } else if (major.is_known() && node->major != 0 && node->major != major.value) {
    evidence.text = fmt::format("{} has major number {}, but the module has {}", node->path, node->major, major.value);
  } else if (node->access == Access::kFails) {
    evidence.text = fmt::format("opening {} gives: {}", node->path, node->error);
  } else {
    if (!seen.has_any({"after-suspend", "uvm-error"})) rule_out(verdicts, {"uvm-unavailable"}, Stance::kDoubts);
    return;
  }
  // Before the first CUDA program it is normal for all this to be missing, so the error must be the one that it causes.
  if (seen.cuda_error_is({3, 30, 304, 999})) {
    certain_fault(verdicts, "uvm-unavailable", {evidence});
  } else if (seen.cuda_error_is({100})) {
    verdicts.push_back({"uvm-unavailable", Stance::kSupports, {evidence}});
  }
}

void fabric(const Situation& seen, Verdicts& verdicts) {
  if (!seen.has("system-not-ready")) return;
  if (const auto* waiting = seen.sign("fabric-manager-error")) {
    certain_fault(verdicts, "fabric-manager-not-ready", {{waiting->text, waiting->origin.source}});
  }
}

// The probe runs without this variable, which stops only programs that have no native code for the GPU.
void jit_switch(const Situation& seen, Verdicts& verdicts) {
  const auto value = seen.variable("CUDA_DISABLE_PTX_JIT");
  if (!value || base::leading_int(value->value).value_or(0) == 0) return;
  verdicts.push_back(
      {"environment-variable-interferes",
       Stance::kShows,
       {{"CUDA_DISABLE_PTX_JIT is set: a program runs only if it has native code for this GPU", value->origin.source}},
       seen.has("jit-disabled") ? Standing::kFault : Standing::kWarning,
       {},
       action::ChangeEnvironment{{{{"CUDA_DISABLE_PTX_JIT", std::nullopt}}}}});
}

// What is left when the probe crashes or hangs and every experiment fails.
void bad_state(const Situation& seen, Verdicts& verdicts) {
  const facts::Outcome* failure = seen.cuda_failure();
  if (failure == nullptr || (failure->result != Result::kCrash && failure->result != Result::kHang)) return;
  std::vector<Evidence> evidence;
  const auto crash = std::ranges::find(seen.facts.logs.crashes, "cuda", &facts::Crash::program);
  if (crash != seen.facts.logs.crashes.end() && !crash->frames.empty())
    evidence.push_back({"stack: " + describe_stack(*crash), "probe"});
  const auto* library = seen.loaded(kLibcuda);
  const auto driver = seen.driver();
  const bool is_drivers_own =
      library != nullptr && driver.is_known() && (library->version == driver.value || seen.has("wsl"));
  if (is_drivers_own) evidence.push_back({describe(*library) + ", the driver's own", library->path});

  std::vector<std::string> tried;
  for (const facts::Experiment& experiment : seen.facts.probes.experiments) {
    if (!experiment.cured() && !base::includes(tried, experiment.description()))
      tried.push_back(experiment.description());
  }
  if (!tried.empty()) evidence.push_back({"it also fails " + base::join(tried, "; "), "experiment"});
  const bool all_tried = is_drivers_own && seen.facts.process.system_preloads.empty() && !seen.has("sharing-hook");
  verdicts.push_back(
      {"driver-bad-state", all_tried && !seen.has("wsl") ? Stance::kSupports : Stance::kFavours, evidence});
  if (all_tried) rule_out(verdicts, {"libcuda-shadowed", "preloaded-library-interferes", "compat-libcuda-unsupported"});
}

}  // namespace

Rules driver_state_rules() {
  return {{printed_halves, {kText, kPlan}}, {probed_halves, {kMachine}},
          {unified_memory, {kMachine}},     {fabric, {kMachine}},
          {jit_switch, {kMachine}},         {bad_state, {kMachine}}};
}

}  // namespace gpuwhy::diagnose
