// A cause is proved when a change removes the failure and the failure comes back without it.
#include "core/base/strings.h"
#include "core/diagnose/case/describe.h"
#include "core/diagnose/rules/rules.h"

namespace gpuwhy::diagnose {
namespace {

using facts::Experiment;
using facts::Remedy;

const char* cause_of_library_change(const Situation& seen) {
  const auto* loaded = seen.loaded(kLibcuda);
  if (seen.has("libcuda-missing") || seen.has("jit-compiler-missing")) return "driver-library-not-found";
  return cause_of_wrong_libcuda(loaded == nullptr ? facts::Library() : *loaded);
}

const char* cause_in_framework(const Situation& seen, const Experiment& experiment) {
  const auto framework =
      std::ranges::find(seen.facts.software.frameworks, experiment.framework, &facts::Framework::name);
  if (framework != seen.facts.software.frameworks.end() && framework->libcuda)
    return cause_of_wrong_libcuda(*framework->libcuda);
  if (seen.has("system-library-version")) return "system-library-too-old";
  return seen.has_any({"cudnn-mismatch", "old-cudnn-found"}) ? "cudnn-version-mismatch" : "cuda-library-conflict";
}

const char* cause_of_variable(std::string_view name) {
  if (name.starts_with("CUDA_MPS_")) return "mps-misconfigured";
  if (name.starts_with("CUDA_CACHE_")) return "jit-cache-unusable";
  if (base::is_one_of(name, {"LD_AUDIT", "CUDA_INJECTION64_PATH"})) return "preloaded-library-interferes";
  return "environment-variable-interferes";
}

// Null where the cure says nothing of the cause.
const char* cause_cured_by(const Situation& seen, const Experiment& experiment) {
  switch (experiment.remedy) {
    case Remedy::kAddPathEntry:
      return "cuda-library-missing";
    case Remedy::kDropPathEntry:
    case Remedy::kOtherLibrary:
      return experiment.framework.empty() ? cause_of_library_change(seen) : cause_in_framework(seen, experiment);
    case Remedy::kDropPreload:
      return "preloaded-library-interferes";
    case Remedy::kShowAllGpus:
      return "visible-devices-hides-gpu";
    case Remedy::kRaiseLimit:
      return "address-space-limited";
    case Remedy::kNoJitCache:
      return "jit-cache-unusable";
    case Remedy::kNoMps:
      return "mps-misconfigured";
    case Remedy::kUnsetVariable:
      return cause_of_variable(experiment.subject);
    default:
      return nullptr;
  }
}

std::string describe_cure(const Experiment& experiment) {
  const facts::Outcome* later = experiment.run.first_failure();
  if (later != nullptr) return experiment.framework + " gets past that, though then " + describe(*later);
  if (!experiment.framework.empty())
    return experiment.framework + (experiment.run.ran_a_kernel() ? " computes on the GPU" : " lists a GPU");
  return experiment.run.ran_a_kernel() ? "a kernel runs" : "cuInit succeeds and lists a GPU";
}

void cures(const Situation& seen, Verdicts& verdicts) {
  const auto& experiments = seen.facts.probes.experiments;
  const auto repeat = std::ranges::find(experiments, Remedy::kRepeat, &Experiment::remedy);
  if (repeat != experiments.end() && repeat->cured()) {
    verdicts.push_back({"driver-bad-state", Stance::kFavours, {{"the failure did not repeat", "experiment"}}});
    return;
  }
  for (const Experiment& experiment : experiments) {
    const char* cause = experiment.cured() ? cause_cured_by(seen, experiment) : nullptr;
    if (cause == nullptr) continue;

    Verdict verdict{cause,
                    repeat == experiments.end() ? Stance::kShows : Stance::kProved,
                    {{experiment.description() + ", " + describe_cure(experiment), "experiment"}},
                    Standing::kFault};
    // A sharing hook or a cluster's MPS server enforces the user's share, and going round it is not theirs to choose.
    if (!experiment.count_only || experiment.remedy == Remedy::kShowAllGpus)
      verdict.action = action::ChangeEnvironment{experiment.change};
    verdicts.push_back(std::move(verdict));
  }
}

}  // namespace

Rules experiment_rules() { return {{cures, {kMachine}}}; }

}  // namespace gpuwhy::diagnose
