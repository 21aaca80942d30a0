// Rules say what the facts mean for a cause. Ordering and the status are left to rank().
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "core/diagnose/case/situation.h"
#include "core/knowledge/clues.h"

namespace gpuwhy::diagnose {

using knowledge::Stance;

// What a cause that is shown amounts to.
enum class Standing {
  kFaultIfItExplains,  // a fault if a symptom has it among its candidates, else a warning
  kFault,
  kWarning,
};

struct Verdict {
  std::string cause;
  Stance stance = Stance::kFavours;
  std::vector<Evidence> evidence;
  Standing standing = Standing::kFaultIfItExplains;
  std::vector<int> gpus;
  std::vector<knowledge::Fix> fixes;  // made for this case; they go before the page's
  std::string place;                  // as in a Finding
  std::string correction;
};

using Verdicts = std::vector<Verdict>;

inline void rule_out(Verdicts& verdicts, std::initializer_list<const char*> causes, Stance stance = Stance::kExcludes) {
  for (const char* cause : causes) verdicts.push_back({cause, stance});
}

inline void certain_fault(Verdicts& verdicts, std::string cause, std::vector<Evidence> evidence) {
  verdicts.push_back({std::move(cause), Stance::kCertain, std::move(evidence), Standing::kFault});
}

inline void likely_fault(Verdicts& verdicts, std::string cause, std::vector<Evidence> evidence) {
  verdicts.push_back({std::move(cause), Stance::kShows, std::move(evidence), Standing::kFault});
}

// Of a fault in a framework's files: a warning while the driver fails first, or if the framework is not the one in use.
inline Standing standing_of(const Situation& seen, const facts::Framework& framework) {
  const bool driver_fails = seen.cuda_failure() != nullptr && !seen.facts.probes.cuda->ran_a_kernel();
  const bool may_be_unused = seen.facts.is_unused_cpu_build(framework) || framework.works() || framework.is_presumed;
  return driver_fails || may_be_unused ? Standing::kWarning
         : seen.facts.job.program      ? Standing::kFaultIfItExplains
                                       : Standing::kFault;
}

inline const char* cause_of_wrong_libcuda(const facts::Library& library) {
  return library.kind == facts::LibraryKind::kStub     ? "stub-libcuda-loaded"
         : library.kind == facts::LibraryKind::kCompat ? "compat-libcuda-unsupported"
                                                       : "libcuda-shadowed";
}

// Of a GPU that is broken: a fault if it is the user's, or the machine is checked as a whole.
Standing standing_of_broken(const Situation& seen, bool is_users);

// True for a real pod whose spec asks for no GPU, and that has none.
bool was_given_no_gpu(const Situation& seen);

// In rules/, a file each.
void judge_access(const Situation& seen, Verdicts& verdicts);
void judge_build(const Situation& seen, Verdicts& verdicts);
void judge_clues(const Situation& seen, Verdicts& verdicts, std::span<const knowledge::Clue> clues);
void judge_companions(const Situation& seen, Verdicts& verdicts);
void judge_cuda_libraries(const Situation& seen, Verdicts& verdicts);
void judge_framework_builds(const Situation& seen, Verdicts& verdicts);
void judge_planned_access(const Situation& seen, Verdicts& verdicts);
void judge_planned_image(const Situation& seen, Verdicts& verdicts);
void judge_load(const Situation& seen, Verdicts& verdicts);
void judge_pod(const Situation& seen, Verdicts& verdicts);
void judge_program(const Situation& seen, Verdicts& verdicts);
void judge_passed_probe(const Situation& seen, Verdicts& verdicts);
void judge_device(const Situation& seen, Verdicts& verdicts);
void judge_driver_library(const Situation& seen, Verdicts& verdicts);
void judge_driver_state(const Situation& seen, Verdicts& verdicts);
void judge_experiments(const Situation& seen, Verdicts& verdicts);
void judge_hardware(const Situation& seen, Verdicts& verdicts);
void judge_kernel_module(const Situation& seen, Verdicts& verdicts);
void judge_service(const Situation& seen, Verdicts& verdicts);
void judge_visibility(const Situation& seen, Verdicts& verdicts);

}  // namespace gpuwhy::diagnose
