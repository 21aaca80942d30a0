#include "host/prove/prove.h"

#include "core/base/strings.h"
#include "core/diagnose/case/situation.h"
#include "host/prove/remedies.h"

namespace gpuwhy::prove {
namespace {

// No change of environment mends a missing GPU, a module, a device node or a build.
bool is_beyond_the_environment(const facts::Facts& facts) {
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(diagnose::Situation(facts));
  if (diagnosis.findings.empty() || diagnosis.findings.front().confidence < diagnose::Confidence::kCertain)
    return false;
  const diagnose::Finding& first = diagnosis.findings.front();
  return first.severity == diagnose::Severity::kFault && !knowledge::cause(first.cause).environment_may_cure;
}

bool cure_framework(Experimenter& experimenter) {
  // Each try costs an import, and against a hang a whole timeout.
  const bool is_slow = experimenter.failure().result == facts::Result::kHang;
  return try_missing_libraries(experimenter) || try_drivers_libcuda(experimenter) ||
         (!is_slow && (try_without_path_entries(experimenter) || try_without_preloads(experimenter) ||
                       try_without_variables(experimenter) || try_higher_limit(experimenter)));
}

bool cure_driver(Experimenter& experimenter) {
  const bool is_missing = experimenter.failure().result == facts::Result::kUnloadable;
  bool cured = try_other_library(experimenter);
  for (const auto attempt : {try_without_preloads, try_higher_limit, try_allocated_gpus, try_without_mps,
                             try_without_variables, try_without_jit_cache, try_without_path_entries, try_each_gpu}) {
    cured = cured || ((!is_missing || attempt == try_higher_limit) && attempt(experimenter));
  }
  return cured;
}

}  // namespace

void run_experiments(facts::Facts& facts, collect::Prober& prober, collect::Software& software) {
  const facts::Outcome* failure = facts.probes.cuda ? facts.probes.cuda->first_failure() : nullptr;
  const facts::Framework* framework = nullptr;
  for (const facts::Framework& one : facts.software.frameworks) {
    if (failure != nullptr || one.failure() == nullptr) continue;
    framework = &one;
    failure = one.failure();
  }
  if (failure == nullptr || is_beyond_the_environment(facts)) return;
  Experimenter experimenter(facts, prober, software, *failure, framework);
  const bool cured = framework == nullptr ? cure_driver(experimenter) : cure_framework(experimenter);
  // Last, so that a failure that has passed by itself is not credited to a change.
  if (cured) experimenter.record({facts::Remedy::kRepeat});
  if (experimenter.ran_out_of_time()) facts.unchecked.push_back({"some experiments", "out of time"});
  if (!cured && !facts.process.system_preloads.empty()) {
    facts.unchecked.push_back({"running without " + base::join(facts.process.system_preloads, " and "),
                               "/etc/ld.so.preload cannot be bypassed"});
  }
}

}  // namespace gpuwhy::prove
